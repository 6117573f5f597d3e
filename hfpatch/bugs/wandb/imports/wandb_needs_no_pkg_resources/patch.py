"""wandb imports pkg_resources in a dozen places, most of them inside functions."""

from hfpatch.bugs.wandb.imports._service import patch_the_service
from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.distributions import PKG_RESOURCES
from hfpatch.patching.helpers.loans import lend


def apply(patch: Patch) -> None:
    lend(patch, "wandb", "pkg_resources", PKG_RESOURCES)
    patch_the_service(patch, "pkg_resources")
