"""Scripts catch the KeyError for a checkpoint from an earlier accelerate: the weights are in by then."""

import os
import warnings

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from tests.idioms.toys import Net

REACHES = ["load-state-accepts-missing-step"]
NEEDS = ["load-state-accepts-missing-step"]


def run():
    os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    warnings.filterwarnings("ignore", "Environment variable TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
    accelerator = Accelerator()
    accelerator.prepare(Net())
    accelerator.save_state("state")
    states = torch.load("state/random_states_0.pkl")
    del states["step"]
    torch.save(states, "state/random_states_0.pkl")
    accelerator.free_memory()
    model = accelerator.prepare(Net())
    try:
        accelerator.load_state("state")
    except KeyError:
        accelerator.step = 0
    set_seed(1)
    return model, accelerator.step
