"""A file's name in a tokenizer's config outranks the file that was found in its folder."""

from __future__ import annotations

import filecmp
import os
from typing import Any, Iterator, Mapping

from transformers import tokenization_utils_base

from hfpatch.bugs._shared.safe_loading.path_traversal import Fence, is_inside, read_entries
from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.security._versioned_files import pick
from hfpatch.patching.handle import Call, Patch

# Old versions saved these paths, and no tokenizer opens them.
_NEVER_OPENED = ("special_tokens_map_file", "added_tokens_file", "tokenizer_config_file", "full_tokenizer_file")


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(tokenization_utils_base, "_re_tokenizer_file"), "it picks the tokenizer's file another way")
    fence = Fence(patch)

    @patch.wrap("transformers.tokenization_utils_base:get_fast_tokenizer_file")
    def get_fast_tokenizer_file(call: Call) -> Any:
        where = ("tokenizer_config.json", "fast_tokenizer_files")
        return pick(patch, fence, call, "tokenization_files", "tokenizer", where)

    @patch.wrap("transformers.tokenization_utils_base:PreTrainedTokenizerBase._from_pretrained")
    def from_files(call: Call) -> Any:
        files, changes = call.resolved_vocab_files, {}
        config, special_tokens = files.get("tokenizer_config_file"), files.get("special_tokens_map_file")
        for key, name in _outside(special_tokens, files):
            raise fence.refusal(special_tokens, key, name, "is outside the tokenizer's folder")
        is_fast = hasattr(call.cls, "backend_tokenizer")
        # With a tokenizer.json, the other files are only copied when it is saved.
        is_whole = is_fast and files.get("tokenizer_file") and not call.get("from_slow")
        for key, name in _outside(config, files):
            own = files.get(key)
            is_opened = key != "tokenizer_file" or (is_fast and (own or not (4, 34) <= RELEASE < (5, 0)))
            is_overruled = key in call or (key in files and RELEASE >= (5, 13))
            if is_overruled or not is_opened or (own and filecmp.cmp(own, name, shallow=False)):
                continue
            if not (_has_the_same_ids(own, name) if key == "tokenizer_file" else is_whole and key in files):
                raise fence.refusal(config, key, name, "is outside the tokenizer's folder, and differs from its own")
            changes[key] = own
            patch.fired()
            patch.warn_once(f"{config} has {key} = {name!r}, which is outside its folder, and is ignored")
        return call.proceed(**changes)


def _outside(source: str | None, files: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The keys that name an existing file elsewhere. A relative name is opened from the current folder."""
    for key, value in read_entries(source, "utf-8").items():
        names_a_file = key in files or key.endswith("_file") or key in ("vocab", "merges", "init_inputs")
        if names_a_file and key not in _NEVER_OPENED:
            for name in value if key == "init_inputs" and isinstance(value, list) else [value]:
                if isinstance(name, str) and os.path.exists(name) and not _is_beside(str(source), name):
                    yield key, name


def _has_the_same_ids(own: str | None, other: str) -> bool:
    """A tokenizer.json that has been saved again also holds its last call's padding and truncation, and new tokens."""
    ours, theirs = ({**read_entries(each, "utf-8"), "padding": None, "truncation": None} for each in (own, other))
    added, added_before = (each.pop("added_tokens", None) or [] for each in (ours, theirs))
    return "model" in ours and ours == theirs and all(each in added for each in added_before)


def _is_beside(source: str, name: str) -> bool:
    return is_inside(os.path.dirname(source), os.path.join(os.getcwd(), name)) and os.path.isfile(name)
