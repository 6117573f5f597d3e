"""Asks for bfloat16 by name."""

from __future__ import annotations

from hfpatch.probes.loading._support import Model, saved

EXPECTED = "torch.bfloat16"


def probe() -> object:
    return str(Model.from_pretrained(saved(), torch_dtype="bfloat16").dtype)
