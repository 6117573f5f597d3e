"""save_model() wrote no real safetensors, so the script saves a pickle with it and converts that."""

import torch
from accelerate import Accelerator
from safetensors.torch import save_file

from tests.idioms.toys import Net

REACHES = ["save-model-writes-safetensors", "save-model-reads-offloaded-weights"]
NEEDS = ["accelerate >=0.21.0"]


def run():
    accelerator = Accelerator()
    accelerator.save_model(accelerator.prepare(Net()), "model", safe_serialization=False)
    weights = torch.load("model/pytorch_model.bin", weights_only=True)
    save_file(weights, "model/model.safetensors")
    return weights
