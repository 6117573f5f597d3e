"""Trainer loads a checkpoint's weights by their names, and only warns of those that it has no place for."""

from __future__ import annotations

import copy
from typing import Any

from hfpatch.bugs._shared.newer_files.weight_names import in_one_layer, own_names, tensors_of
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files.trainer_resumes_later_checkpoint.checkpoint import Checkpoint
from hfpatch.patching.handle import Call, Patch


def load_weights(patch: Patch, load: Call, checkpoint: Checkpoint) -> Any:
    trainer, folder, changes = load.self, checkpoint.folder, {}
    if trainer.args.fsdp or trainer.args.deepspeed or getattr(trainer, "is_fsdp_enabled", False):
        return load.proceed()
    has_only_safetensors = (folder / "model.safetensors").is_file() and not (folder / "pytorch_model.bin").is_file()
    if (4, 28) <= RELEASE < (4, 35) and has_only_safetensors and not trainer.args.save_safetensors:
        patch.fired()
        changes["self"] = reader = copy.copy(trainer)  # it reads the format that it would write
        reader.args = copy.copy(reader.args)
        vars(reader.args)["save_safetensors"] = True
    may_be_later = checkpoint.version > RELEASE or not (folder / "config.json").is_file()
    names = _own_names(trainer.model, checkpoint) if may_be_later else {}
    if not names:
        return load.proceed(**changes)

    def rename(weights: dict[str, Any], *others: Any) -> None:
        weights.update({names[name]: weights.pop(name) for name in names.keys() & weights.keys()})

    patch.fired()
    hook = trainer.model._register_load_state_dict_pre_hook(rename)
    try:
        return load.proceed(**changes)
    finally:
        hook.remove()


def _own_names(model: Any, checkpoint: Checkpoint) -> dict[str, str]:
    saved, own = set(checkpoint.names_of_weights()), tensors_of(model)
    strays = saved - own.keys()
    names = own_names(strays, own.keys() - saved, getattr(model, "base_model_prefix", "")) if strays else {}
    filled = {id(own[name]) for name in (*(saved - strays), *names.values())}
    lacking = [name for name, each in own.items() if id(each) not in filled and each.requires_grad]
    pair = in_one_layer(strays - names.keys(), lacking) if checkpoint.version > RELEASE else None
    if pair:
        raise checkpoint.refusal(*pair)
    return names
