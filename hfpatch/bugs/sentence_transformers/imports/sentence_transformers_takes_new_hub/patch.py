"""sentence-transformers fetches each file of a model with `cached_download`."""

from hfpatch.bugs._shared.removed_names.hub import old_names
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    for module, names in old_names().items():
        for name, value in names.items():
            patch.add(f"{module}:{name}", value, only_for="sentence_transformers")
