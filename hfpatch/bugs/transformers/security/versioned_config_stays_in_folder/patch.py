"""get_configuration_file() searches each name with a quadratic pattern, and takes any path that it matches."""

from typing import Any

from hfpatch.bugs._shared.safe_loading.path_traversal import Fence
from hfpatch.bugs.transformers.security._versioned_files import pick
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    fence = Fence(patch)

    @patch.wrap("transformers.configuration_utils:get_configuration_file")
    def get_configuration_file(call: Call) -> Any:
        return pick(patch, fence, call, "configuration_files", "config", ("config.json", "configuration_files"))
