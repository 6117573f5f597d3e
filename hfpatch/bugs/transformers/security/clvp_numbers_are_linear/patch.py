"""normalize_numbers() searches for the end of a number anew from each of its digits."""

from hfpatch.bugs.transformers.security._patterns import rewrite_patterns
from hfpatch.patching.handle import Patch

# Of decimals and of ordinals. What does not match at a number's first digit does not match at a later one.
_BEGINNINGS = (r"([0-9]+\.", r"([0-9]++\.", "[0-9]+(st", "[0-9]++(st")


def apply(patch: Patch) -> None:
    parts = {each: f"(?<![0-9]){each}" for each in _BEGINNINGS}
    rewrite_patterns(patch, "transformers.models.clvp.number_normalizer", parts)
