"""transformers 4.47 began to read chat_template.jinja, and 4.52 to write it."""

from __future__ import annotations

import os
from typing import Any

from hfpatch.bugs.transformers.later_files._chat import has_later_keys
from hfpatch.bugs.transformers.later_files._hub import file_beside
from hfpatch.bugs.transformers.later_files._versions import SERIES
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    read: set[str] = set()

    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase.from_pretrained", rank=-1)
    def from_pretrained(call: Call) -> Any:
        tokenizer = call.proceed()
        settings = getattr(tokenizer, "init_kwargs", None)
        if settings is None or "chat_template" in settings or getattr(tokenizer, "chat_template", None):
            return tokenizer
        if has_later_keys(tokenizer) or os.path.isdir(call.pretrained_model_name_or_path):  # or it costs a request
            file = file_beside(call, "chat_template.jinja")
            if file is not None:
                tokenizer.chat_template = settings["chat_template"] = file.read_text(encoding="utf-8-sig")
                read.add(tokenizer.chat_template)
                patch.acted()
        return tokenizer

    def apply_chat_template(call: Call) -> Any:
        if call.chat_template is None and isinstance(call.self.chat_template, str) and call.self.chat_template in read:
            patch.fired()
        return call.proceed()

    if SERIES >= (4, 34):
        patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase.apply_chat_template")(
            apply_chat_template
        )
