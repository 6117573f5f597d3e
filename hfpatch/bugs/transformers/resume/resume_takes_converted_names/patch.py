"""save_pretrained() gives the weights their names of transformers 4, and Trainer loads them with load_state_dict()."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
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
        saved, own = _names_in(Path(folder)), model.state_dict()
        if not _would_be_converted(model, own, saved - own.keys()):
            return
        with torch.random.fork_rng(devices=()):
            options = {"config": copy.deepcopy(model.config), "dtype": model.dtype, "output_loading_info": True}
            twin, report = type(model).from_pretrained(folder, **options)
        left_out = saved | {*report["missing_keys"]}
        model.load_state_dict(
            {name: each for name, each in twin.state_dict().items() if name not in left_out}, strict=False
        )
        patch.fired()


def _names_in(folder: Path) -> set[str]:
    names: set[str] = set()
    for file in folder.glob("model*.safetensors"):
        with safe_open(file, "pt") as opened:
            names.update(opened.keys())
    return names


def _would_be_converted(model: Any, own: dict[str, torch.Tensor], unknown: set[str]) -> bool:
    """Whether saving this model gives one of those names. A checkpoint may also hold what the model has no more."""
    if not unknown or not hasattr(modeling_utils, "revert_weight_conversion"):
        return False
    blanks = {name: each.to("meta") for name, each in own.items() if torch.is_tensor(each)}
    return not unknown.isdisjoint(modeling_utils.revert_weight_conversion(model, blanks))
