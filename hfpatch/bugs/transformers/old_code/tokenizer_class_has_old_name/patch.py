"""The first LLaMA checkpoints name their tokenizer as it was spelled before the model's release."""

from __future__ import annotations

import json
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_SPECIAL_TOKENS = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
_renamed: ContextVar[list[str] | None] = ContextVar("hfpatch_renamed_tokenizers", default=None)


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.models.auto.tokenization_auto:AutoTokenizer.from_pretrained")
    def load_any(call: Call) -> Any:
        with holding(_renamed, []):
            return call.proceed()

    @patch.wrap("transformers.models.auto.tokenization_auto:tokenizer_class_from_name")
    def class_from_name(call: Call) -> Any:
        found = call.proceed()
        if found is None and str(call.class_name).startswith("LLaMATokenizer"):
            found = call.proceed(class_name=call.class_name.replace("LLaMA", "Llama"))
            patch.fired()
            if found is not None and (renamed := _renamed.get()) is not None:
                renamed.append(call.class_name)
                loading.put_on(found, "_from_pretrained")
        return found

    loading = patch.wrap_later(_fill_in_special_tokens)


def _fill_in_special_tokens(call: Call) -> Any:
    """Those checkpoints give each as an empty text, which would make all three the unknown token."""
    file = call.resolved_vocab_files.get("tokenizer_config_file") if _renamed.get() else None
    saved = json.loads(Path(file).read_bytes()) if file else {}
    empty = [name for name in _SPECIAL_TOKENS if saved.get(name) == "" and name not in call]
    return call.proceed(**{name: _SPECIAL_TOKENS[name] for name in empty})
