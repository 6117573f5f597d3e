"""TrainingArguments, and each dataclass that extends it, refuses arguments that were renamed or removed."""

import dataclasses
import functools
from typing import Any

from transformers.training_args import TrainingArguments

from hfpatch.bugs.transformers.old_code._argument_names import OLD_OPTIMIZER, removed_from
from hfpatch.bugs.transformers.old_code._classes import on_each_subclass
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    patch.only_if("xpu_backend" in removed_from(TrainingArguments), "TrainingArguments still has the arguments")

    @functools.lru_cache(maxsize=None)
    def translator() -> Any:
        from hfpatch.bugs.transformers.old_code._old_arguments import OldArguments

        return OldArguments(patch)

    # Not added to the signature: code that looks there before it chooses takes the new way, as it does without hfpatch.
    @patch.wrap("transformers.training_args:TrainingArguments.__init__", lenient=True)
    def init(call: Call) -> Any:
        passed = call.arguments
        old = {name: passed[name] for name in removed_from(type(passed[0])) if name in passed}
        if not old and not (isinstance(call.get("optim"), str) and call.get("optim") == OLD_OPTIMIZER):
            return call.proceed()
        changes = translator().honour(passed[0], old, call.get)
        if old or changes:
            patch.fired()
        return call.without(*old).proceed(**changes)

    generated = patch.wrap_later(init, lenient=True)

    def cover(cls: type) -> None:
        """A constructor that is written by hand passes the arguments up, or has its own use for them."""
        code = getattr(vars(cls).get("__init__"), "__code__", None)
        if issubclass(cls, TrainingArguments) and code is not None and code.co_filename == "<string>":
            generated.put_on(cls, "__init__")

    def make_dataclass(call: Call) -> Any:
        cls = call.proceed()
        cover(cls)
        return cls

    # @dataclass writes a subclass's constructor after every hook of class creation has run.
    decorator = patch.wrap_later(make_dataclass)

    def follow(cls: type) -> None:
        cover(cls)
        decorator.put_on(dataclasses, "_process_class")

    on_each_subclass(patch, TrainingArguments, follow)
