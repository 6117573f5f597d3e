"""Some versions refuse "1.5GiB", and the later ones "0GiB", the usual way to keep a GPU free."""

import re
from typing import Any

from hfpatch.bugs.accelerate._version import RELEASE
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    refuses_zero = RELEASE >= (0, 22)  # and takes fractions

    @patch.wrap("accelerate.utils.modeling:convert_file_size_to_int")
    def convert_file_size_to_int(call: Call) -> Any:
        text = "0GB" if type(call.size) is int and call.size == 0 else call.size
        match = isinstance(text, str) and re.fullmatch(r" *(\d+\.?\d*|\.\d+) *([KMG]i?B)", text, re.IGNORECASE)
        if not match or ("." not in match[1] and int(match[1]) > 0):
            return call.proceed()
        size = int(float(match[1]) * call.original(f"1{match[2]}"))
        if size == 0 if refuses_zero else "." in match[1]:
            patch.fired()
        return call.proceed() if refuses_zero and size else size
