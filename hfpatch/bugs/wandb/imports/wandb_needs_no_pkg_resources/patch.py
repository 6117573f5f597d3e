"""wandb imports pkg_resources in a dozen places, most of them inside functions."""

from hfpatch.bugs._shared.removed_names.pkg_resources import PKG_RESOURCES
from hfpatch.bugs.wandb.imports._service import patch_the_service
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    for name, value in PKG_RESOURCES.items():
        patch.add(f"pkg_resources:{name}", value, only_for="wandb")
    patch_the_service(patch)
