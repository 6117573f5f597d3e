"""Saves two batches into a window of four, finishes the window, and goes back to the checkpoint."""

from __future__ import annotations

from accelerate import Accelerator

from hfpatch.probes._support import folder
from hfpatch.probes.accumulation._support import updates_in
from hfpatch.probes.saved_state._support import allow_numpy_state

EXPECTED = {"updates_at": [2, 6]}


def probe() -> object:
    allow_numpy_state()
    accelerator, checkpoint = Accelerator(gradient_accumulation_steps=4), folder()
    updates_in(accelerator, range(2))
    accelerator.save_state(checkpoint)
    updates_in(accelerator, range(2))
    accelerator.load_state(checkpoint)
    return {"updates_at": updates_in(accelerator, range(8))}
