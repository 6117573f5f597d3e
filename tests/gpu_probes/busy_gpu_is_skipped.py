from accelerate import load_checkpoint_and_dispatch

from hfpatch.bugs.accelerate._probe_checkpoints import saved
from hfpatch.bugs.accelerate.device_maps._probing import three_layers
from tests import gpus

EXPECTED = {"devices": ["cuda:1"]}


def probe():
    gpus.simulate(2)
    from tests.simgpu import ledger

    ledger.capacity[0] = 0
    model = three_layers()
    return {"devices": gpus.devices(load_checkpoint_and_dispatch(model, saved(model), "auto"))}
