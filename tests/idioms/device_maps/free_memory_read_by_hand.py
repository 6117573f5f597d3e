"""On a shared machine a script takes the budgets that accelerate finds, and drops the GPUs that others have filled."""

from accelerate import infer_auto_device_map
from accelerate.utils import modeling
from torch import nn

REACHES = ["busy-gpu-is-skipped"]
GPUS = [4000, 100, 4000]


def run():
    found = modeling.get_max_memory()
    budgets = {device: size for device, size in found.items() if device != "cpu" and size > 1000}
    return list(found), dict(infer_auto_device_map(nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4)), budgets))
