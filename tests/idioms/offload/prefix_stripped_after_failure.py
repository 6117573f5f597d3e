"""A loader tries the checkpoint as it is, and strips DataParallel's "module." only if that fails."""

import torch
from accelerate import load_checkpoint_in_model

from tests.idioms.toys import Net

REACHES = ["checkpoint-skips-unexpected-keys"]
NEEDS = ["accelerate <0.29.0"]


def run():
    saved, model = torch.nn.DataParallel(Net()).state_dict(), Net()
    torch.save(saved, "weights.bin")
    try:
        load_checkpoint_in_model(model, "weights.bin", {"": "cpu"})
    except AttributeError:
        torch.save({name[len("module.") :]: each for name, each in saved.items()}, "stripped.bin")
        load_checkpoint_in_model(model, "stripped.bin", {"": "cpu"})
    return model
