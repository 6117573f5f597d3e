"""Gives classes their removed methods and attributes back, as their modules are imported."""

from __future__ import annotations

from types import ModuleType
from typing import Any, Callable

from hfpatch.bugs._shared.removed_names.lookup import OldNames
from hfpatch.bugs.transformers.old_code.transformers_keeps_old_names import (
    cache_members,
    changed_defaults,
    model_members,
    slow_tokenizers,
    swallowed,
    tokenizer_members,
    trainer_members,
)
from hfpatch.patching.handle import Patch

_HOLDERS: dict[str, tuple[type, ...]] = {
    "transformers.cache_utils": (cache_members.Cache, cache_members.DynamicCache, cache_members.EncoderDecoderCache),
    "transformers.modeling_utils": (model_members.ModuleUtilsMixin, model_members.PreTrainedModel),
    "transformers.tokenization_utils_base": (tokenizer_members.PreTrainedTokenizerBase,),
    "transformers.trainer": (trainer_members.Trainer,),
    "transformers.training_args": (trainer_members.TrainingArguments,),
}
_MORE: dict[str, Callable[[Patch, OldNames, Any], None]] = {
    "transformers.cache_utils": cache_members.restore_pairs,
    "transformers.modeling_utils": model_members.restore_switch_of_no_init_weights,
    "transformers.tokenization_utils_base": tokenizer_members.restore_special_tokens_and_chat,
}


def restore(patch: Patch, names: OldNames, module: ModuleType) -> None:
    if module.__name__ in _HOLDERS:
        names.restore_members(module, *_HOLDERS[module.__name__])
    if module.__name__ in _MORE:
        _MORE[module.__name__](patch, names, module)
    if module.__name__ == "transformers.modeling_utils":
        swallowed.watch(patch, module)
    if module.__name__ == "transformers.models.auto.tokenization_auto":
        slow_tokenizers.honour(patch, module)
    changed_defaults.watch(patch, module)
