"""Trainer passes options to gradient_checkpointing_enable(), which a model's own older version does not take."""

from __future__ import annotations

import inspect
from typing import Any

from transformers.training_args import TrainingArguments

from hfpatch.bugs.transformers._loop import before_train
from hfpatch.bugs.transformers.old_code._classes import is_foreign, takes
from hfpatch.patching.handle import Call, Patch

_METHOD = "gradient_checkpointing_enable"
# The values with which each option asks for nothing.
_NEUTRAL: dict[str, tuple[Any, ...]] = {
    "gradient_checkpointing_kwargs": (None, {}),
    "every_n_layers": (1,),
    "offload": (False,),
}


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(TrainingArguments, "gradient_checkpointing_kwargs"), "Trainer passes no options")

    def enable(call: Call) -> Any:
        accepted = inspect.signature(getattr(call.instance, _METHOD)).parameters
        refused = [name for name in _NEUTRAL if name in call and name not in accepted]
        for name in refused:
            if call.get(name) not in _NEUTRAL[name]:
                model = type(call.instance).__name__
                raise TypeError(f"hfpatch: {name}={call.get(name)!r} cannot be honoured: {model}.{_METHOD}() lacks it")
            patch.fired()
        return call.without(*refused).proceed()

    override = patch.wrap_later(enable, lenient=True)

    def prepare(train: Call) -> None:
        trainer = train.self
        method = getattr(trainer.model, _METHOD, None) if trainer.args.gradient_checkpointing else None
        if inspect.ismethod(method) and is_foreign(method) and not takes(method, "**"):
            override.put_on(method.__self__, _METHOD)  # peft's model hands out the method of the one inside

    before_train(patch, prepare)
