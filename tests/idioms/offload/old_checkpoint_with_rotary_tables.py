"""An old checkpoint still holds inv_freq, and the model is loaded with a larger rope_theta, partly onto the disk."""

import torch
from accelerate import init_empty_weights, load_checkpoint_and_dispatch
from torch import nn

REACHES = ["disk-offload-loads-buffers"]
NEEDS = ["accelerate >=0.16.0"]


class Layer(nn.Linear):
    def __init__(self, theta, persistent):
        super().__init__(2, 2)
        self.register_buffer("inv_freq", torch.tensor([1, 1 / theta]), persistent=persistent)

    def forward(self, x):
        return super().forward(x) * self.inv_freq


def run():
    torch.save(nn.Sequential(nn.Linear(2, 2), Layer(10, True)).state_dict(), "old.bin")
    with init_empty_weights():
        model = nn.Sequential(nn.Linear(2, 2), Layer(1000, False))
    model = load_checkpoint_and_dispatch(model, "old.bin", {"0": "cpu", "1": "disk"}, offload_folder="offload")
    return model(torch.ones(1, 2))
