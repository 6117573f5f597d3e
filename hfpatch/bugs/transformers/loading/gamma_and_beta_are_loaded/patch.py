"""from_pretrained() renames every "gamma" to "weight" and "beta" to "bias", for the sake of early BERT checkpoints.

Up to four places do that, most of them inline. So the tensors that the model has under such a name are loaded under
a harmless one, in the checkpoint and in the model alike. Nobody else has the model until it has its names back.
"""

from __future__ import annotations

import json
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Collection, Iterator, Mapping

from torch import nn

from hfpatch.bugs._shared.from_pretrained import LOAD_WEIGHTS, Weights
from hfpatch.patching.handle import Call, Patch

_SAFE_WORDS = {"gamma": "gam-ma", "beta": "be-ta"}  # no attribute has a hyphen

_safe_keys: ContextVar[Mapping[str, str] | None] = ContextVar("safe_keys", default=None)


def apply(patch: Patch) -> None:
    @patch.wrap(LOAD_WEIGHTS, stage=Weights.GAMMA_AND_BETA)
    def load_pretrained_model(call: Call) -> Any:
        lost = dict(_would_be_lost(call.model, call.get("loaded_keys") or ()))
        keys = {key: _safe(key) for key in lost}
        slots = {(id(owner), name): owner for steps in lost.values() for owner, name in steps if _safe(name) != name}
        token = _safe_keys.set(keys)  # also when empty: a constructor may load another model
        try:
            if not keys:
                return call.proceed()
            for (_, name), owner in slots.items():
                # The model's own _init_weights() still finds it by its real name.
                vars(owner)[name] = _rename(owner, name, _safe(name))
            result = call.proceed(**_safe_arguments(call, keys))
        finally:
            _safe_keys.reset(token)
            for (_, name), owner in slots.items():
                vars(owner).pop(name, None)
                _rename(owner, _safe(name), name)
        patch.fired()
        if "disk" in (call.device_map or {}).values() and call.offload_folder is not None:
            _restore_offloaded_files(Path(call.offload_folder))
        return tuple(map(_with_real_names, result))

    @patch.wrap("transformers.modeling_utils:load_state_dict")
    def load_state_dict(call: Call) -> Any:
        return _rekeyed(call.proceed(), _safe_keys.get())


def _would_be_lost(model: nn.Module, keys: Collection[str]) -> Iterator[tuple[str, list[tuple[nn.Module, str]]]]:
    """The keys that the model has as they are, each with the modules and names that lead to its tensor."""
    for key in keys:
        steps = _find(model, key) if _safe(key) != key else []
        if not steps or any(_renames_keys_itself(owner) for owner, _ in steps):
            continue
        renamed = key.replace("beta", "bias") if "beta" in key else key.replace("gamma", "weight")
        if renamed in keys or not _find(model, renamed):  # or else the renaming fills a tensor, and may be meant
            yield key, steps


def _find(model: nn.Module, key: str) -> list[tuple[nn.Module, str]]:
    """With or without the base model's prefix. Empty if a state dict has no such key."""
    prefix = f"{model.base_model_prefix}."
    for path in (key, prefix + key, key[len(prefix) :] if key.startswith(prefix) else key):
        *parents, name = path.split(".")
        owner: Any = model
        steps = []
        for parent in parents:
            steps.append((owner, parent))
            owner = owner._modules.get(parent)
            if owner is None:
                break
        else:
            tensor = owner._parameters.get(name, owner._buffers.get(name))
            if tensor is not None and name not in owner._non_persistent_buffers_set:
                return [*steps, (owner, name)]
    return []


def _renames_keys_itself(module: nn.Module) -> bool:
    """The known workaround: code that runs during the load and turns "weight" back into "gamma"."""
    return bool(module._load_state_dict_pre_hooks) or not module._load_from_state_dict.__module__.startswith("torch.")


def _safe(name: str) -> str:
    for word, safe in _SAFE_WORDS.items():
        name = name.replace(word, safe)
    return name


def _with_real_names(value: Any) -> Any:
    """In lists of keys, error messages and the index of offloaded weights."""
    if isinstance(value, str):
        for word, safe in _SAFE_WORDS.items():
            value = value.replace(safe, word)
    elif type(value) in (list, tuple, set):
        return type(value)(map(_with_real_names, value))
    elif type(value) is dict:
        return {
            _with_real_names(key): each if key == "safetensors_file" else _with_real_names(each)
            for key, each in value.items()
        }
    return value


def _rename(owner: nn.Module, old: str, new: str) -> Any:
    """Keeps the order, by which an optimizer's state is matched. Returns what it has renamed."""
    for table in (owner._parameters, owner._buffers, owner._modules):
        if old in table:
            entries = [(new if name == old else name, each) for name, each in table.items()]
            table.clear()
            table.update(entries)
            return table[new]
    return None


def _safe_arguments(call: Call, keys: Mapping[str, str]) -> dict[str, Any]:
    changes = {
        "state_dict": _rekeyed(call.state_dict, keys),  # None if the files are read one by one
        "loaded_keys": [keys.get(key, key) for key in call.loaded_keys],
    }
    if call.sharded_metadata is not None:
        weight_map = _rekeyed(call.sharded_metadata["weight_map"], keys)
        changes["sharded_metadata"] = {**call.sharded_metadata, "weight_map": weight_map}
    if call.device_map is not None:
        changes["device_map"] = {**call.device_map, **{_safe(name): each for name, each in call.device_map.items()}}
    if call.get("keep_in_fp32_modules"):
        changes["keep_in_fp32_modules"] = [*call.keep_in_fp32_modules, *map(_safe, call.keep_in_fp32_modules)]
    return changes


def _rekeyed(entries: Any, keys: Mapping[str, str] | None) -> Any:
    if entries is None or not keys:
        return entries
    rekeyed = type(entries)((keys.get(key, key), value) for key, value in entries.items())
    if hasattr(entries, "_metadata"):  # the version of each module, by its name
        rekeyed._metadata = {**entries._metadata, **{_safe(name): each for name, each in entries._metadata.items()}}
    return rekeyed


def _restore_offloaded_files(folder: Path) -> None:
    index = folder / "index.json"
    entries = json.loads(index.read_text(encoding="utf-8")) if index.exists() else {}
    renamed = [name for name in entries if _with_real_names(name) != name]
    for name in renamed:
        (folder / f"{name}.dat").replace(folder / f"{_with_real_names(name)}.dat")
    if renamed:
        index.write_text(json.dumps(_with_real_names(entries), indent=2), encoding="utf-8")
