"""normalize_numbers() searches for the end of a number anew from each of its digits."""

from __future__ import annotations

import re
from typing import Any

from transformers.models.clvp.number_normalizer import EnglishNormalizer

from hfpatch.patching.handle import Call, Patch

_MOST_DIGITS = 1000
_NUMBER = re.compile(r"[0-9][0-9,]*")  # the commas are removed first


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(EnglishNormalizer, "_expand_ordinal"), "it reads numbers another way")

    @patch.wrap("transformers.models.clvp.number_normalizer:EnglishNormalizer.normalize_numbers")
    def normalize_numbers(call: Call) -> Any:
        if any(len(number) - number.count(",") > _MOST_DIGITS for number in _NUMBER.findall(call.text)):
            patch.fired()
            raise ValueError(f"hfpatch: the text has a number of more than {_MOST_DIGITS} digits")
        return call.proceed()
