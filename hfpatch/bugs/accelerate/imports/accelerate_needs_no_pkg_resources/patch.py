"""accelerate asks pkg_resources for the version of torch, and only to install torch_xla."""

from hfpatch.bugs._shared.removed_names.pkg_resources import PKG_RESOURCES, strtobool
from hfpatch.patching.handle import Patch


def apply(patch: Patch) -> None:
    for name, value in PKG_RESOURCES.items():
        patch.add(f"pkg_resources:{name}", value, only_for="accelerate.utils.torch_xla")
    patch.add("distutils.util:strtobool", strtobool, only_for="accelerate.utils")
