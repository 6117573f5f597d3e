"""Where config.json is read and written, and where a model has been built from it."""

from __future__ import annotations

import json
import sys
from typing import Any, Callable, Dict, Iterator

from hfpatch.bugs.transformers.later_files._versions import ORIGINAL_VERSION, is_later, written_by
from hfpatch.patching.handle import Call, Patch

Entries = Dict[str, Any]


def sections(entries: Entries) -> Iterator[Entries]:
    """The config itself, and those inside it, such as text_config."""
    yield entries
    for name, value in list(entries.items()):
        if is_section(name, value):
            yield from sections(value)


def is_section(name: object, value: object) -> bool:
    return isinstance(value, dict) and (str(name).endswith("_config") or "model_type" in value)


def after_reading(patch: Patch, translate: Callable[[Entries], None]) -> None:
    @patch.wrap("transformers.configuration_utils:PretrainedConfig._dict_from_json_file")
    def dict_from_json_file(call: Call) -> Any:
        entries = call.proceed()
        if isinstance(entries, dict):
            translate(entries)
        return entries


def before_writing(patch: Patch, word: str, rewrite: Callable[[Any, Entries], None]) -> None:
    """`rewrite(config, entries)` sees each config whose text has that word."""

    @patch.wrap("transformers.configuration_utils:PretrainedConfig.to_json_string")
    def to_json_string(call: Call) -> Any:
        text = call.proceed()
        if word not in text:
            return text
        entries = json.loads(text)
        rewrite(call.self, entries)
        return text if entries == json.loads(text) else json.dumps(entries, indent=2, sort_keys=True) + "\n"


def note_original_version(config: Any) -> None:
    """Makes the config count as later when it has been saved, too."""
    if is_later(vars(config)):
        setattr(config, ORIGINAL_VERSION, written_by(vars(config)))


def library_models(model: Any) -> Iterator[Any]:
    """The model, or those inside it that have configs of their own. Remote code reads its config itself."""
    is_composite = any(hasattr(value, "model_type") for value in vars(model.config).values())
    for each in model.modules() if is_composite else [model]:
        if hasattr(each, "post_init") and is_the_librarys(type(each)):
            yield each


def exceeds_window(forward: Call) -> bool:
    """For a decoder's base model. torch.compile of torch 2.4 cannot trace a Call's properties, or its get()."""
    given = dict([*enumerate(forward._args), *forward._kwargs.items()])
    embeds = given.get("inputs_embeds", given.get(5))
    text, window = given.get("input_ids", given.get(1)) if embeds is None else embeds, given[0].config.sliding_window
    if text is None or not window:
        return False
    return text.shape[1] + cached_length(given.get("past_key_values", given.get(4))) > window


def cached_length(cache: Any) -> int:
    if hasattr(cache, "get_seq_length"):
        return cache.get_seq_length()
    return cache[0][0].shape[-2] if cache else 0


def is_compiling() -> bool:
    return getattr(sys.modules.get("torch._dynamo"), "is_compiling", bool)()


def is_the_librarys(definition: Any) -> bool:
    return str(getattr(definition, "__module__", "")).startswith("transformers.")
