import torch
from accelerate import dispatch_model
from torch import nn

from tests import gpus

EXPECTED = {"tied": True, "copies_at_peak": 1}


def probe():
    gpus.use_two()
    model = nn.Sequential(*(nn.Linear(256, 256, bias=False) for _ in range(4)))
    model[2].weight = model[3].weight = model[0].weight
    before = torch.cuda.memory_allocated(0)
    torch.cuda.reset_peak_memory_stats(0)
    dispatch_model(model, {"0": 0, "1": 1, "2": 0, "3": 0})
    peak = torch.cuda.max_memory_allocated(0) - before
    return {"tied": model[0].weight is model[2].weight is model[3].weight, "copies_at_peak": round(peak / (4 << 16))}
