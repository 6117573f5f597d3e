"""Loads 236 bytes into a budget of 200, without an offload folder, and reads the error."""

from accelerate import load_checkpoint_and_dispatch

from hfpatch.bugs.accelerate._probe_checkpoints import saved
from hfpatch.bugs.accelerate.device_maps._probing import three_layers

EXPECTED = {"names_module": True, "names_bytes": True}


def probe() -> object:
    model, message = three_layers(), ""
    try:
        load_checkpoint_and_dispatch(model, saved(model), "sequential", {"cpu": 200})
    except ValueError as error:
        message = str(error)
    return {"names_module": "module '1'" in message, "names_bytes": "136 bytes" in message}
