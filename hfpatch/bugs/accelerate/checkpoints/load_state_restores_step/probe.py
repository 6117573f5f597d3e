"""Saves two batches into an accumulation cycle of four, finishes the cycle, and goes back to the checkpoint."""

from accelerate import Accelerator

from hfpatch.bugs._shared.probing.checkpoints import allow_numpy_state
from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.accelerate._probe_updates import updates_in

EXPECTED = {"updates_at": [2, 6]}


def probe() -> object:
    allow_numpy_state()
    accelerator, checkpoint = Accelerator(gradient_accumulation_steps=4), folder()
    updates_in(accelerator, range(2))
    accelerator.save_state(checkpoint)
    updates_in(accelerator, range(2))
    accelerator.load_state(checkpoint)
    return {"updates_at": updates_in(accelerator, range(8))}
