"""stop_strings, for the versions that lack them."""

from __future__ import annotations

import os
from typing import Any

import torch

from hfpatch.bugs.transformers._version import RELEASE


class StopStrings:
    """A row ends with the token in which one of the strings ends."""

    def __init__(self, config: Any, tokenizer: Any) -> None:
        given, ends = config.stop_strings, config.eos_token_id
        self.strings = [given] if isinstance(given, str) else list(given)
        self.tokenizer, self.config = tokenizer, config
        self.ends = ends if isinstance(ends, list) else [] if ends is None else [ends]
        self.reach = max(len(each.encode()) for each in self.strings) + 1  # a token has at least one byte
        self.ended: set[int] = set()

    def __call__(self, input_ids: torch.Tensor, scores: Any, **options: Any) -> Any:
        tails = input_ids[:, -self.reach :].tolist()
        stops = [self._stops(tail) for tail in tails]
        if RELEASE >= (4, 39):
            return input_ids.new_tensor(stops, dtype=torch.bool)
        if self.config.num_beams > 1:
            return all(stops)
        # These versions take one answer for all rows, so those that have ended are padded here.
        if self.ends:
            input_ids[sorted(self.ended), -1] = self.config.pad_token_id
        self.ended.update(row for row, tail in enumerate(tails) if stops[row] or tail[-1] in self.ends)
        return len(self.ended) == len(tails)

    def _stops(self, tail: list[int]) -> bool:
        plain = {"clean_up_tokenization_spaces": False, "spaces_between_special_tokens": False}
        before, text = (self.tokenizer.decode(each, **plain) for each in (tail[:-1], tail))
        known = len(os.path.commonprefix([before, text]))  # noqa: RUF071
        return any(each in text[max(known - len(each) + 1, 0) :] for each in self.strings)


def tokenizer_beside(model: Any) -> Any:
    """None if its folder has none. A script of this version's time passes none to generate()."""
    from transformers import AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(model.config.name_or_path, local_files_only=True, trust_remote_code=False)
    except (OSError, ValueError, TypeError, KeyError, ImportError):  # the caller says so
        return None
