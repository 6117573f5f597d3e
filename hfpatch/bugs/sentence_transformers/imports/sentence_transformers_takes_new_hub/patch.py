"""sentence-transformers fetches each file of a model with `cached_download`."""

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.loans import lend
from hfpatch.patching.helpers.old_hub import old_names


def apply(patch: Patch) -> None:
    for module, names in old_names().items():
        lend(patch, "sentence_transformers", module, names)
