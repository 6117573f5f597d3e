"""A subclass of TrainingArguments declares a removed field anew, to give it another default, and nothing reads it."""

from __future__ import annotations

import functools
from typing import Any

from transformers.training_args import TrainingArguments

from hfpatch.bugs._shared.syntax import names_in, syntax_of
from hfpatch.bugs.transformers.old_code._argument_names import removed_from
from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    removed = removed_from(TrainingArguments)
    patch.only_if("evaluation_strategy" in removed, "TrainingArguments still has the fields")

    @functools.lru_cache(maxsize=None)
    def translator() -> Any:
        from hfpatch.bugs.transformers.old_code._old_arguments import OldArguments

        return OldArguments(patch)

    @patch.wrap("transformers.training_args:TrainingArguments.__post_init__")
    def post_init(call: Call) -> Any:
        arguments = call.self
        own = [name for name in removed if name in arguments.__dataclass_fields__]
        if not own:
            return call.proceed()
        old = {name: getattr(arguments, name, None) for name in own}

        def given(name: str) -> Any:
            return getattr(arguments, name, None)

        if patch.written_before("transformers", "5.0.0"):
            changes = translator().honour(arguments, old, given) or None
        else:
            read = _read_by(type(arguments))
            changes = translator().honour_ignored(arguments, {k: v for k, v in old.items() if k not in read}, given)
        if changes is None:
            return call.proceed()
        from hfpatch.bugs.transformers.old_code._evaluation import check_unasked_evaluation

        changes.pop("warmup_steps", None)  # a copy has the subclass's own field for the ratio
        vars(arguments).update(changes)
        patch.fired() if changes or old.get("warmup_ratio") else patch.acted()
        return check_unasked_evaluation(call)


def _read_by(cls: type) -> set[str]:
    members = (member for each in cls.__mro__ if is_foreign(each) for member in vars(each).values())
    functions = (getattr(each, name, each) for each in members for name in ("fget", "func", "__func__"))
    return {name for each in functions if hasattr(each, "__code__") for name in names_in(syntax_of(each) or [])}
