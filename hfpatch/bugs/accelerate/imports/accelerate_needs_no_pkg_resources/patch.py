"""accelerate asks pkg_resources for the version of torch, and only to install torch_xla."""

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.distributions import PKG_RESOURCES, strtobool
from hfpatch.patching.helpers.loans import lend


def apply(patch: Patch) -> None:
    lend(patch, "accelerate.utils.torch_xla", "pkg_resources", PKG_RESOURCES)
    lend(patch, "accelerate.utils", "distutils.util", {"strtobool": strtobool})
