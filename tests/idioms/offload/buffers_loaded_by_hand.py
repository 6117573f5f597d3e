"""Batch norm statistics on the disk are not loaded, so the script loads the buffers itself first."""

import torch
from accelerate import init_empty_weights, load_checkpoint_and_dispatch
from torch import nn

REACHES = ["disk-offload-loads-buffers"]


def build():
    return nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))


def run():
    trained = build()
    trained(torch.randn(4, 2))
    torch.save(trained.state_dict(), "weights.bin")
    with init_empty_weights():
        model = build().eval()
    model.load_state_dict(dict(trained.named_buffers()), strict=False)
    model = load_checkpoint_and_dispatch(model, "weights.bin", {"0": "cpu", "1": "disk"}, offload_folder="offload")
    return model(torch.ones(1, 2))
