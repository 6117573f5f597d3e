"""Accumulates four batches with sync_each_batch, or plainly in a version that lacks the option."""

from accelerate import Accelerator, utils

from hfpatch.bugs.accelerate._probe_updates import updates_in

EXPECTED = {"updates_at": [4, 8]}


def probe() -> object:
    plugin = getattr(utils, "GradientAccumulationPlugin", None)
    if plugin and hasattr(plugin, "sync_each_batch"):
        accelerator = Accelerator(gradient_accumulation_plugin=plugin(num_steps=4, sync_each_batch=True))
    else:
        accelerator = Accelerator(gradient_accumulation_steps=4)
    return {"updates_at": updates_in(accelerator, range(8))}
