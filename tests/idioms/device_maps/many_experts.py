"""A mixture of experts with hundreds of modules and a tied head is balanced over four GPUs."""

from accelerate import infer_auto_device_map
from accelerate.utils import modeling
from torch import nn

REACHES = ["planning-takes-linear-time"]
GPUS = 4


def run():
    layers = nn.ModuleList(nn.ModuleList(nn.Linear(4, 4) for _ in range(24)) for _ in range(12))
    model = nn.ModuleDict({"embedding": nn.Embedding(30, 4), "layers": layers, "head": nn.Linear(4, 30, bias=False)})
    model.head.weight = model.embedding.weight
    shares = modeling.get_balanced_memory(model, dict.fromkeys(range(4), "1MB"))
    return shares, sorted(infer_auto_device_map(model, shares).items())
