"""With offload_buffers, a non-persistent table raises KeyError, so the script hands it over with the weights."""

import torch
from accelerate import cpu_offload
from torch import nn

REACHES = ["offload-keeps-unsaved-buffers", "buffer-lookup-changes-nothing"]
GPUS = 1


class Scaled(nn.Linear):
    def __init__(self):
        super().__init__(2, 2)
        self.register_buffer("table", torch.tensor([2.0, 3.0]), persistent=False)

    def forward(self, x):
        return super().forward(x) * self.table


def run():
    model = nn.Sequential(Scaled(), Scaled())
    weights = {**model.state_dict(), **dict(model.named_buffers())}
    cpu_offload(model, torch.device("cuda:0"), offload_buffers=True, state_dict=weights)
    return [model(torch.ones(1, 2)) for _ in range(2)], model
