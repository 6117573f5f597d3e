"""Without a GPU, dispatch_model() needed main_device="cpu"."""

import torch
from accelerate import dispatch_model

from tests.idioms.toys import Pair

REACHES = ["dispatch-needs-no-gpu"]


def run():
    model = dispatch_model(Pair(), {"first": "cpu", "second": "disk"}, main_device="cpu", offload_dir="offload")
    return model(torch.ones(2)), [str(each.device) for each in model.parameters()]
