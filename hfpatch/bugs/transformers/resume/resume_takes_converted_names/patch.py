"""save_pretrained() gives the weights their names of transformers 4, and Trainer loads them with load_state_dict()."""

from __future__ import annotations

import inspect
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from transformers import modeling_utils
from transformers.trainer import PreTrainedModel, Trainer

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(Trainer, "_load_from_checkpoint"), "Trainer resumes in another way")

    @patch.wrap("transformers.trainer:Trainer._load_from_checkpoint", stage=Nesting.INNER)
    def load_from_checkpoint(call: Call) -> Any:
        result = call.proceed()
        load_the_rest(call.self, call.self.model if call.model is None else call.model, call.resume_from_checkpoint)
        return result

    @patch.wrap("transformers.trainer:Trainer._load_best_model", stage=Nesting.INNER)
    def load_best_model(call: Call) -> Any:
        result = call.proceed()
        load_the_rest(call.self, call.self.model, call.self.state.best_model_checkpoint)
        return result

    def load_the_rest(trainer: Trainer, model: Any, folder: str) -> None:
        model = getattr(model, "_orig_mod", model)
        if not isinstance(model, PreTrainedModel) or trainer.is_deepspeed_enabled or trainer.is_fsdp_enabled:
            return
        files, own = sorted(Path(folder).glob("model*.safetensors")), model.state_dict()
        unknown = _names_in(files) - own.keys()
        if not unknown or not hasattr(modeling_utils, "revert_weight_conversion"):
            return
        names = _saved_names(model, own)
        if unknown.isdisjoint(names):  # a checkpoint may also hold what the model has no more
            return
        saved = {name: each for file in files for name, each in load_file(file).items() if name in names}
        weights = _converted(model, saved)
        if lost := (unknown & names) - _saved_names(model, weights):
            raise RuntimeError(f"These weights of {folder} do not fit the model: {sorted(lost)}")
        model.load_state_dict(weights, strict=False)
        patch.fired()


def _names_in(files: list[Path]) -> set[str]:
    names: set[str] = set()
    for file in files:
        with safe_open(file, "pt") as opened:
            names.update(opened.keys())
    return names


def _saved_names(model: Any, weights: dict[str, torch.Tensor]) -> set[str]:
    blanks = {name: each.to("meta") for name, each in weights.items() if torch.is_tensor(each)}
    return set(modeling_utils.revert_weight_conversion(model, blanks))


def _converted(model: Any, saved: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """The loader replaces parameters, which an optimizer may hold, so it gets a blank of the model."""
    conversions = getattr(model, "_weight_conversions", None) or modeling_utils.get_model_conversion_mapping(model)
    load, blank = modeling_utils.convert_and_load_state_dict_in_model, _blank_of(model)
    options = {"tp_plan": None} if "tp_plan" in inspect.signature(load).parameters else {}
    load(blank, saved, modeling_utils.LoadStateDictConfig(weight_mapping=conversions), **options)
    return {name: each for name, each in blank.state_dict().items() if torch.is_tensor(each) and not each.is_meta}


def _blank_of(part: Any) -> Any:
    """Its constructor would not do: that may need arguments, and the script may have changed layers or dtypes since."""
    if not isinstance(part, torch.nn.Module):
        return None if part is None else part.detach().to("meta")
    blank = object.__new__(type(part))
    vars(blank).update(vars(part))
    for kind in ("_parameters", "_buffers", "_modules"):
        vars(blank)[kind] = {name: _blank_of(each) for name, each in vars(part)[kind].items()}
    return blank
