import torch
from accelerate import disk_offload

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair
from tests import gpus

EXPECTED = {"same_output": True}


def probe():
    gpus.use_two()
    model, x = Pair().to(0), torch.ones(2).to(0)
    expected = model(x)
    return {"same_output": torch.equal(disk_offload(model, folder())(x), expected)}
