"""Plans a model that fits on the GPU, and names the CPU first."""

from accelerate import infer_auto_device_map

from hfpatch.bugs.accelerate.device_maps._probing import three_layers

EXPECTED = {"devices": [0]}


def probe() -> object:
    return {"devices": list(infer_auto_device_map(three_layers(), {"cpu": 900, 0: 900}).values())}
