"""accelerate asks pkg_resources for the version of torch, and only to install torch_xla."""

from hfpatch.patching.handle import Patch
from hfpatch.patching.helpers.distributions import PKG_RESOURCES, strtobool


def apply(patch: Patch) -> None:
    for name, value in PKG_RESOURCES.items():
        patch.add(f"pkg_resources:{name}", value, only_for="accelerate.utils.torch_xla")
    patch.add("distutils.util:strtobool", strtobool, only_for="accelerate.utils")
