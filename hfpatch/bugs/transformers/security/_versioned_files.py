"""A config may list files such as config.4.0.0.json, of which the library picks one by a pattern with `.*` in it."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs._shared.safe_loading.path_traversal import Fence, is_inside
from hfpatch.patching.handle import Call, Patch


def pick(patch: Patch, fence: Fence, call: Call, parameter: str, stem: str, where: tuple[str, str]) -> Any:
    """`where` is the file that has the list, and its key."""
    listed = list(call.get(parameter))
    # The pattern takes quadratic time over a name that it does not match.
    fitting = [name for name in listed if "\n" not in name and ".json" in name.partition(f"{stem}.")[2]]
    if any(name.count(f"{stem}.") > 1 for name in set(listed) - set(fitting)):
        patch.acted()
    chosen = call.proceed(**{parameter: fitting})
    if not is_inside("folder", chosen):
        raise fence.refusal(*where, chosen, "is outside the model's folder")
    return chosen
