"""Some releases refuse "1.5GiB", and the later ones "0GiB", the usual way to keep a GPU free."""

from __future__ import annotations

import re
from typing import Any

from hfpatch.patching.handle import Original, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.utils.modeling:convert_file_size_to_int")
    def convert_file_size_to_int(original: Original, size: Any) -> Any:
        try:
            return original(size)
        except ValueError:
            match = re.fullmatch(r" *(\d+\.?\d*|\.\d+) *([KMG]i?B)", str(size), re.IGNORECASE)
            if match is None and size != 0:
                raise
        patch.fired()
        return 0 if match is None else int(float(match[1]) * original(f"1{match[2]}"))
