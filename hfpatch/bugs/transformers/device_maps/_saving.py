"""The state dict of an offloaded model, with the weights that its hooks hold in place of the placeholders."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Mapping

import torch

from hfpatch.bugs._shared.offloading import stores_of
from hfpatch.patching.handle import Call, Patch


def save_with_weights(patch: Patch, saving: Call) -> Any:
    if not stores_of(saving.self) or getattr(saving.self, "_hf_peft_config_loaded", False):  # only the adapter is saved
        return saving.proceed()
    return saving.proceed(state_dict=state_with_weights(patch, saving))


def state_with_weights(patch: Patch, saving: Call, keep_ties: bool = False) -> Mapping[str, Any]:
    stores = stores_of(saving.self)
    state = saving.self.state_dict() if saving.state_dict is None else saving.state_dict
    empty = [name for name, each in state.items() if isinstance(each, torch.Tensor) and each.is_meta]
    if not (empty or keep_ties):  # with `keep_ties`, the library could not have saved it anyway
        return state
    patch.fired()
    filled, weights = dict(state), {}
    holders = {name: _holder(stores, name) for name in empty}
    _keep_own_files(saving, [place[0] for each in holders.values() if (place := _place_in_file(*each))])
    for name, (store, key) in holders.items():
        if store is not None:  # or it was never loaded, and is saved as it is without hfpatch
            source = (keep_ties and _place_in_file(store, key)) or name
            if source not in weights:
                weights[source] = store[key].to("cpu", state[name].dtype)
            if weights[source].shape != state[name].shape:
                raise ValueError(f"{name} was resized while it was offloaded, so it has no values to save.")
            filled[name] = weights[source]
    return filled


def _keep_own_files(saving: Call, files_read: list[str]) -> None:
    """The weights are mapped from the model's files, so writing one would change the values that go into the next."""
    folder, variant = Path(saving.save_directory), saving.get("variant") or ""
    is_safe, origin = saving.get("safe_serialization"), str(saving.self.name_or_path)
    if files_read and not is_safe:  # those are safetensors files
        return
    pattern = "model*.safetensors" if is_safe else "pytorch_model*.bin"
    replaced = [file for file in folder.glob(pattern) if variant in file.name]
    sources = filter(os.path.isdir, {origin, *map(os.path.dirname, files_read)})
    # The model does not say which subfolder it came from.
    is_inside = os.path.isdir(origin) and Path(origin).resolve() in folder.resolve().parents
    if replaced and (any(map(folder.samefile, sources)) or (is_inside and any(map(_may_be_mapped, replaced)))):
        raise ValueError(f"This offloaded model still reads its weights from {folder}. Save it to another folder.")


def _may_be_mapped(file: Path) -> bool:
    mappings = Path("/proc/self/maps")
    return not mappings.exists() or bytes(file.resolve()) in mappings.read_bytes()


def _holder(stores: Mapping[str, Any], name: str) -> tuple[Any, str]:
    owner = name
    while owner:
        owner = owner.rpartition(".")[0]
        if owner in stores:
            return stores[owner], name[len(owner) :].lstrip(".")
    return None, name


def _place_in_file(store: Any, key: str) -> tuple[str, str] | None:
    """Tied weights on the disk have the same."""
    while hasattr(store, "prefix"):
        store, key = store.dataset, store.prefix + key
    entry = {} if key in getattr(store, "state_dict", ()) else (getattr(store, "index", None) or {}).get(key, {})
    return (entry["safetensors_file"], entry.get("weight_name", key)) if entry.get("safetensors_file") else None
