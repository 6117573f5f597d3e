"""Later versions give chat templates more tags, filters and globals."""

from __future__ import annotations

import functools
import json
import re
from typing import Any

from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._chat import has_later_keys
from hfpatch.bugs.transformers.later_files._hub import file_beside
from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION, is_later, written_by
from hfpatch.patching.handle import Call, Patch

_LATER_TAG = r"\{%[-+]?\s*(break|continue" + ("|generation" if RELEASE < (4, 43) else "") + r")\b"
_LATER_NAME = r"\b(tojson|strftime_now|tools|documents)\b"
_OWN_ENVIRONMENT = "{# later #}"  # the library makes one for each text
_PARAMETERS = (
    "add_generation_prompt",
    "tokenize",
    "padding",
    "truncation",
    "max_length",
    "return_tensors",
    "return_dict",
)


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase.from_pretrained")
    def from_pretrained(call: Call) -> Any:
        tokenizer = call.proceed()
        if RELEASE < (4, 34) and _templates_of(tokenizer):
            vars(tokenizer).setdefault("chat_template", tokenizer.init_kwargs["chat_template"])
        if RELEASE < (4, 42) and isinstance(getattr(tokenizer, "chat_template", None), (dict, list)):
            choosing.put_on(PreTrainedTokenizerBase, "apply_chat_template")
        is_open = "chat_template" not in call and any(re.search(_LATER_NAME, each) for each in _templates_of(tokenizer))
        config = file_beside(call, "config.json") if is_open and not has_later_keys(tokenizer) else None
        entries = json.loads(config.read_bytes()) if config else {}
        if is_later(entries):
            tokenizer.init_kwargs[ORIGINAL_VERSION] = written_by(entries)
        return tokenizer

    def compile_template(call: Call) -> Any:
        text = call.chat_template
        is_from_later_file = text in _templates_of(call.self) and has_later_keys(call.self)
        if not (re.search(_LATER_TAG, text) or (is_from_later_file and re.search(_LATER_NAME, text))):
            return call.proceed()
        from hfpatch.bugs.transformers.later_files.chat_template_takes_later_jinja.rendering import compiled

        patch.acted()
        return compiled(text, call.proceed(chat_template=_OWN_ENVIRONMENT).environment, patch.fired)

    def choose(call: Call) -> Any:
        """Among several templates. Before 4.39, no keyword reaches the template either."""
        if not isinstance(call.self.chat_template, (dict, list)):
            return call.proceed()
        from hfpatch.bugs.transformers.later_files.chat_template_takes_later_jinja import rendering

        if RELEASE >= (4, 39) and (call.get("tools") is None or not has_later_keys(call.self)):
            return call.proceed()
        patch.acted()
        text = rendering.chosen(call.self, call.chat_template, call.get("tools"))
        if RELEASE >= (4, 39) or not ("tools" in call or "documents" in call):
            return call.proceed(chat_template=text)
        options = {**{name: call.get(name) for name in _PARAMETERS if name in call}, **call.tokenizer_kwargs}
        return rendering.apply_chat_template(call.self, call.conversation, chat_template=text, **options)

    choosing = patch.wrap_later(choose)
    if RELEASE >= (4, 34):
        patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase._compile_jinja_template")(
            compile_template
        )
    else:
        patch.add(
            "transformers.tokenization_utils_base:PreTrainedTokenizerBase.apply_chat_template",
            _WithATemplate(patch),
            can_wait=True,
        )


def _templates_of(tokenizer: Any) -> list[str]:
    """Those that it was loaded with."""
    given = getattr(tokenizer, "init_kwargs", {}).get("chat_template") or []
    if isinstance(given, str):
        return [given]
    return list(given.values()) if isinstance(given, dict) else [each["template"] for each in given]


class _WithATemplate:
    """A method that only a tokenizer with a template has. Code asks hasattr() to choose its own format."""

    def __init__(self, patch: Patch) -> None:
        self._patch = patch

    def __get__(self, tokenizer: Any, cls: type) -> Any:
        if not _templates_of(tokenizer):
            raise AttributeError(f"{cls.__name__!r} object has no attribute 'apply_chat_template'")
        self._patch.acted()
        return functools.partial(_apply_chat_template, tokenizer)


def _apply_chat_template(*args: Any, **kwargs: Any) -> Any:
    from hfpatch.bugs.transformers.later_files.chat_template_takes_later_jinja.rendering import apply_chat_template

    return apply_chat_template(*args, **kwargs)
