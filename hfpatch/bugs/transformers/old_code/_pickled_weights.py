"""transformers 5 still reads pytorch_model.bin, and can no longer write it.

The library does the saving, with its shards, variants, adapters and uploads. Only the names and the format change.
"""

from __future__ import annotations

import os
import sys
from contextvars import ContextVar
from typing import Any, Callable

import safetensors.torch
import torch
from transformers import modeling_utils

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_OLD_OPTIONS = ("safe_serialization", "save_function")  # an upload would hand them to the Hub
_write: ContextVar[Callable[[Any, str], object] | None] = ContextVar("hfpatch_write_pickle", default=None)
_trainers_folder: ContextVar[str | None] = ContextVar("hfpatch_folder_of_pickles", default=None)


class PickledWeights:
    """Its wrappers go on at the first such save."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch
        fixes = {
            "_add_variant": _name,
            "remove_tied_weights_from_state_dict": _keep_ties,
            "safe_save_file": _save_shard,
        }
        self._steps = {name: patch.wrap_later(fix) for name, fix in fixes.items()}
        self._model, self._adapter = patch.wrap_later(self._trainers_model), patch.wrap_later(_trainers_adapter)
        self._module = patch.wrap_later(_trainers_module)

    def save_pretrained(self, call: Call) -> Any:
        """For `safe_serialization=False`."""
        if _rival(call.instance, call.get("save_directory"), call.get("variant")):
            # Without hfpatch this call replaces that file, so it must not be left with the earlier weights.
            given = call.get("state_dict")
            call.without(*_OLD_OPTIONS).proceed(state_dict=None if given is None else dict(given))
        return self._pickled(call)

    def save_in_trainer(self, call: Call) -> Any:
        """For `save_safetensors=False`."""
        self._model.put_on(modeling_utils.PreTrainedModel, "save_pretrained")
        if "peft.peft_model" in sys.modules:
            self._adapter.put_on(sys.modules["peft.peft_model"].PeftModel, "save_pretrained")
        self._module.put_on(safetensors.torch, "save_file")
        folder = os.path.abspath(call.self.args.output_dir if call.output_dir is None else call.output_dir)
        if rival := _rival(call.self.model, folder, None):
            self._patch.warn_once(f"{rival} is from an earlier save. It is kept, and from_pretrained() prefers it.")
        with holding(_trainers_folder, folder):
            return call.proceed()

    def _trainers_model(self, call: Call) -> Any:
        return self._pickled(call) if _is_trainers(call.get("save_directory")) else call.proceed()

    def _pickled(self, call: Call) -> Any:
        for name, step in self._steps.items():
            step.put_on(modeling_utils, name)
        with holding(_write, call.get("save_function") or torch.save):
            return call.without(*_OLD_OPTIONS).proceed()


def _is_trainers(folder: Any) -> bool:
    return _trainers_folder.get() is not None and os.path.abspath(folder) == _trainers_folder.get()


def _rival(model: Any, folder: Any, variant: str | None) -> str | None:
    """A file that would be loaded in place of the pickle."""
    names = [modeling_utils._add_variant(f"model.safetensors{end}", variant) for end in ("", ".index.json")]
    files = (os.path.join(folder, name) for name in (["adapter_model.safetensors"] if _has_adapter(model) else names))
    return next(filter(os.path.isfile, files), None)


def _has_adapter(model: Any) -> bool:
    return getattr(model, "_hf_peft_config_loaded", False) or hasattr(model, "get_base_model")


def _as_pickle(name: str) -> str:
    return ("pytorch_" * name.startswith("model") + name).replace(".safetensors", ".bin", 1)


def _name(call: Call) -> Any:
    return call.proceed(weights_name=_as_pickle(call.weights_name)) if _write.get() else call.proceed()


def _keep_ties(call: Call) -> Any:
    """A pickle holds a tied weight under each of its names, and a strict load_state_dict() needs them all."""
    return call.state_dict if _write.get() else call.proceed()


def _save_shard(call: Call) -> Any:
    write = _write.get()
    if write is None:
        return call.proceed()
    folder, name = os.path.split(call.filename)  # an adapter's name has not been through _add_variant()
    return write(call.tensors, os.path.join(folder, _as_pickle(name)))


def _trainers_adapter(call: Call) -> Any:
    return call.proceed(safe_serialization=False) if _is_trainers(call.save_directory) else call.proceed()


def _trainers_module(call: Call) -> Any:
    folder, name = os.path.split(call.filename)
    if name != "model.safetensors" or not _is_trainers(folder):
        return call.proceed()
    return torch.save(call.tensors, os.path.join(folder, _as_pickle(name)))
