"""Has accelerate check a map that leaves out the last of eleven layers."""

from accelerate.utils import modeling
from torch import nn

EXPECTED = {"refused": True}


def probe() -> object:
    model = nn.Sequential(*(nn.Linear(1, 1) for _ in range(11)))
    try:
        modeling.check_device_map(model, dict.fromkeys(map(str, range(10)), "cpu"))
    except ValueError:
        return {"refused": True}
    return {"refused": False}
