"""transformers 4.47 began to read chat_template.jinja, and 4.52 the folder of the other templates."""

from __future__ import annotations

import copy
import os
from typing import Any

from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._chat import has_later_keys
from hfpatch.bugs.transformers.later_files._hub import file_beside, files_beside
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_ALL = "_chat_templates"  # where the library has read the default one, and scripts count on a text


def apply(patch: Patch) -> None:
    read: set[str] = set()

    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase.from_pretrained", stage=Nesting.INNERMOST)
    def from_pretrained(call: Call) -> Any:
        tokenizer = call.proceed()
        settings, own = getattr(tokenizer, "init_kwargs", None), getattr(tokenizer, "chat_template", None)
        if settings is None or "chat_template" in call or (RELEASE < (4, 47) and (own or "chat_template" in settings)):
            return tokenizer
        if not has_later_keys(tokenizer) and not os.path.isdir(call.pretrained_model_name_or_path):
            return tokenizer  # or it costs a request
        named = _templates_beside(call)
        if named and not own:
            given = named["default"] if named.keys() == {"default"} else named
            tokenizer.chat_template = settings["chat_template"] = given
            read.add(str(given))
            reporting.put_on(PreTrainedTokenizerBase, "apply_chat_template")
            patch.acted()
        elif named.keys() - {"default"} and isinstance(own, str):
            setattr(tokenizer, _ALL, {**named, "default": own})
            for name in ("get_chat_template", "save_pretrained"):
                completing.put_on(PreTrainedTokenizerBase, name)
            patch.acted()
        return tokenizer

    def apply_chat_template(call: Call) -> Any:
        if call.get("chat_template") is None and str(call.self.chat_template) in read:
            patch.fired()
            reporting.detach_all()
        return call.proceed()

    def with_all_templates(call: Call) -> Any:
        named = vars(call.self).get(_ALL)
        if not named or call.self.chat_template != named["default"]:  # a script has set its own
            return call.proceed()
        other = copy.copy(call.self)
        other.chat_template = named
        found = call.proceed(self=other)
        if found != named["default"] and found in named.values() and found != call.get("chat_template"):
            patch.fired()
        return found

    reporting, completing = patch.wrap_later(apply_chat_template), patch.wrap_later(with_all_templates)


def _templates_beside(load: Call) -> dict[str, str]:
    default = file_beside(load, "chat_template.jinja", **({"local_files_only": True} if RELEASE >= (4, 47) else {}))
    if default is None and not os.path.isdir(load.pretrained_model_name_or_path):
        return {}
    others = files_beside(load, "additional_chat_templates", ".jinja", default)
    files = {**({"default": default} if default else {}), **{each.stem: each for each in others}}
    return {name: file.read_text(encoding="utf-8-sig") for name, file in files.items()}
