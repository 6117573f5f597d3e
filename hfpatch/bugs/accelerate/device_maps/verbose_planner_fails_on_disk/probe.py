"""Plans a model that needs the disk, with verbose output."""

import inspect

from accelerate import infer_auto_device_map

from hfpatch.bugs.accelerate.device_maps._probing import three_layers

EXPECTED = {"uses_disk": True}


def probe() -> object:
    verbose = {"verbose": True} if "verbose" in inspect.signature(infer_auto_device_map).parameters else {}
    return {"uses_disk": "disk" in infer_auto_device_map(three_layers(), {"cpu": 200}, **verbose).values()}
