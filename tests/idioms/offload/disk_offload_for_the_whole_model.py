"""dispatch_model() refused a map with only the disk, so the script calls disk_offload() for such a map."""

import torch
from accelerate import disk_offload, dispatch_model, infer_auto_device_map
from torch import nn

REACHES = [
    "whole-model-goes-to-disk",
    "offload-loads-root-weights",
    "offload-takes-gpu-weights",
    "offload-takes-float8",
]
GPUS = 1


def run():
    outputs = []
    for number, budget in enumerate((20, 200)):
        model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4), nn.Linear(4, 4))
        plan = infer_auto_device_map(model, {0: budget})
        if set(plan.values()) == {"disk"}:
            disk_offload(model, f"offload{number}", execution_device=0)
        else:
            dispatch_model(model, plan, offload_dir=f"offload{number}")
        outputs.append(model(torch.ones(4).to(0)))
    return outputs
