"""AutoTokenizer ignores `use_fast=False`, and a model's own two tokenizers may differ in their spaces."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from hfpatch.bugs.transformers.old_code.transformers_keeps_old_names.changed_defaults import changed_in
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_wants_slow: ContextVar[bool] = ContextVar("hfpatch_wants_slow_tokenizer", default=False)


def honour(patch: Patch, module: Any) -> None:
    """`module` is tokenization_auto."""

    def from_pretrained(call: Call) -> Any:
        with holding(_wants_slow, call.get("use_fast") is False):
            return call.proceed()

    def get_tokenizer_config(call: Call) -> Any:
        config = call.proceed()
        classes = config.get("auto_map", {})
        classes = classes.get("AutoTokenizer") if isinstance(classes, dict) else classes
        if not (_wants_slow.get() and classes and all(classes)):
            return config
        patch.fired()
        return {**config, "auto_map": [classes[0], None]}

    if changed_in(patch, "5.0.0"):
        patch.wrap_later(from_pretrained).put_on(module.AutoTokenizer, "from_pretrained")
        patch.wrap_later(get_tokenizer_config).put_on(module, "get_tokenizer_config")
