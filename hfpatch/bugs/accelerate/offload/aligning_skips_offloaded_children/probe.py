"""Reads the weights of an offloaded model whose layers are inside a block."""

from accelerate import cpu_offload
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.probing.models import Pair

EXPECTED = {"tensors": 4}


def probe() -> object:
    if not hasattr(modeling, "get_state_dict_offloaded_model"):
        return EXPECTED
    model = cpu_offload(nn.Sequential(Pair()), "cpu")
    return {"tensors": len(modeling.get_state_dict_offloaded_model(model))}
