"""Gives one device as the device map, by name and as an object."""

from __future__ import annotations

import torch

from hfpatch.probes.loading._support import Model, saved

EXPECTED = ["cpu", "cpu"]


def probe() -> object:
    path = saved()
    return [str(Model.from_pretrained(path, device_map=each).device) for each in ("cpu", torch.device("cpu"))]
