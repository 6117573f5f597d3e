"""Trainer saves only the adapter of a peft model, and then does not take that for a checkpoint."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from transformers import utils

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_WHOLE_MODEL = (utils.WEIGHTS_NAME, utils.WEIGHTS_INDEX_NAME, utils.SAFE_WEIGHTS_NAME, utils.SAFE_WEIGHTS_INDEX_NAME)


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.trainer:Trainer._load_from_checkpoint", stage=Nesting.INNER)
    def load_from_checkpoint(call: Call) -> Any:
        model, folder = call.self.model if call.model is None else call.model, Path(call.resume_from_checkpoint)
        if not hasattr(model, "load_adapter") or any((folder / name).is_file() for name in _WHOLE_MODEL):
            return call.proceed()
        # peft saves the adapter "default" in the folder itself, and each other one in a folder of its name.
        places = {name: folder if name == "default" else folder / name for name in getattr(model, "peft_config", ())}
        if not places or not all(any(place.glob("adapter_model.*")) for place in places.values()):
            return call.proceed()
        lost = _trained_and_not_saved(model, list(places))
        if lost:
            patch.warn_once(f"peft has not saved {lost[0]}, which is trained, so the run cannot be resumed")
            return call.proceed()
        patch.fired()
        was_training = model.training
        for name, place in places.items():
            model.load_adapter(str(place), name, is_trainable=True)
        model.train(was_training)
        return None


def _trained_and_not_saved(model: Any, adapters: list[str]) -> list[str]:
    """Such as a layer that the script has unfrozen, or the network behind a prompt, of which peft saves the output."""
    from peft import get_peft_model_state_dict

    states = (get_peft_model_state_dict(model, adapter_name=name) for name in adapters)
    saved = {each.data_ptr() for state in states for each in state.values()}
    for encoder in getattr(model, "prompt_encoder", {}).values():
        table, *network = encoder.parameters()
        saved.update(() if network else [table.data_ptr()])
    trained = ((name, each) for name, each in model.named_parameters() if each.requires_grad)
    # Early versions leave the unused original of a `modules_to_save` trainable.
    return [name for name, each in trained if each.data_ptr() not in saved and ".original_module." not in name]
