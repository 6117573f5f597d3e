"""from_pretrained() refuses device_map="cpu", "cuda:1", 0 or a torch.device."""

import re
from typing import Any

import torch

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, FromPretrained
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(FROM_PRETRAINED, stage=FromPretrained.ARGUMENTS)
    def from_pretrained(call: Call) -> Any:
        given = call.get("device_map")
        if isinstance(given, str) and re.fullmatch(r"(cpu|cuda|mps|xpu|meta)(:\d+)?", given):
            given = torch.device(given)
        if isinstance(given, torch.device) or (type(given) is int and given >= 0):
            patch.fired()
            return call.proceed(device_map={"": given})
        return call.proceed()
