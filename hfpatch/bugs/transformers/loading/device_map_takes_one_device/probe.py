"""Gives one device as the device map, by name and as an object, and compares with the map written out."""

import torch

from hfpatch.bugs.transformers.loading._probing import Model, saved

EXPECTED = {"name": True, "object": True}


def probe() -> object:
    def outcome(device_map: object) -> str:
        try:
            return str(Model.from_pretrained(path, device_map=device_map).device)
        except TypeError as error:  # beside too old an accelerate, every device map ends like this
            if "offload_index" not in str(error):
                raise
            return str(error)

    path = saved()
    written_out = outcome({"": torch.device("cpu")})  # accelerate before 0.14 cannot dispatch to "cpu"
    return {"name": outcome("cpu") == written_out, "object": outcome(torch.device("cpu")) == written_out}
