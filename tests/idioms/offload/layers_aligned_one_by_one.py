"""A script reads an offloaded model's weights layer by layer, since aligning a whole block failed."""

from accelerate import cpu_offload
from accelerate.utils import modeling
from torch import nn

from tests.idioms.toys import Pair

REACHES = ["aligning-skips-offloaded-children"]
NEEDS = ["accelerate >=1.1.0"]


def run():
    model, found = cpu_offload(nn.Sequential(Pair()), "cpu"), []
    for layer in model[0].children():
        with modeling.align_module_device(layer, "cpu"):
            found.append(layer.weight.detach().clone())
    return found
