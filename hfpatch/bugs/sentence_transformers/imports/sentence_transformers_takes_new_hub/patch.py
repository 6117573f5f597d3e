"""sentence-transformers fetches each file of a model with `cached_download`."""

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.old_hub import old_names


def apply(patch: Patch) -> None:
    for module, names in old_names().items():
        for name, value in names.items():
            patch.add(f"{module}:{name}", value, only_for="sentence_transformers")
