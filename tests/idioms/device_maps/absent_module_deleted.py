"""A pooler that is not needed is deleted, since setting it to None broke the search for tied weights."""

from accelerate.utils import modeling
from torch import nn

REACHES = ["tied-weights-allow-absent-modules"]


def run():
    model = nn.ModuleDict({name: nn.Linear(2, 2) for name in ("first", "second", "pooler")})
    model.second.weight = model.first.weight
    del model.pooler
    found = modeling.find_tied_parameters(model)
    return found if isinstance(found, dict) else list(found)
