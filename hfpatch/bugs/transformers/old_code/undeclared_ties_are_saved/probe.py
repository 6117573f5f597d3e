"""A model that shares a weight between two layers, and says nothing of it."""

from pathlib import Path

import torch
from transformers.modeling_utils import load_state_dict

from hfpatch.bugs.transformers.old_code._probing import SumConfig, SumModel, saved

EXPECTED = True


class Sharing(SumModel):
    def __init__(self, config: SumConfig) -> None:
        super().__init__(config)
        self.first, self.second = torch.nn.Linear(2, 2, bias=False), torch.nn.Linear(2, 2, bias=False)
        self.second.weight = self.first.weight
        self.post_init()


def probe() -> bool:
    model = Sharing(SumConfig())
    [file] = Path(saved(model)).glob("*model*")
    weights = load_state_dict(str(file))
    return all(name in weights and torch.equal(weights[name], each) for name, each in model.state_dict().items())
