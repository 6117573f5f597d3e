"""Looks for tied weights in a model whose last layer has been removed."""

from accelerate.utils import modeling
from torch import nn

EXPECTED = {"found": 1}


def probe() -> object:
    model = nn.ModuleDict({name: nn.Linear(2, 2) for name in ("first", "second", "pooler")})
    model.second.weight, model.pooler = model.first.weight, None
    return {"found": len(modeling.find_tied_parameters(model))}
