"""A model that shares a weight between two layers, and says nothing of it."""

import torch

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
    again = Sharing.from_pretrained(saved(model))
    return torch.equal(again.first.weight, model.first.weight) and torch.equal(again.second.weight, model.first.weight)
