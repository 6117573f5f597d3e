"""The pattern for empty headings can divide a number in exponentially many ways, and tries all if text follows."""

from hfpatch.bugs.transformers.security._patterns import rewrite_patterns
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    parts = {r"^#+ (?:\.?(?:\d|[ixv])+)*": r"^#+ (?:\.?[\dixv])*"}
    rewrite_patterns(patch, "transformers.models.nougat.tokenization_nougat_fast", parts)
