import copy

import pytest
import torch
from accelerate import load_checkpoint_and_dispatch
from torch import nn

from hfpatch.bugs.accelerate._probe_checkpoints import saved
from tests import gpus

pytestmark = pytest.mark.needs("given-device-map-is-not-balanced")


def test_only_the_named_gpu_is_touched_and_auto_still_balances():
    gpus.use_two()
    model = nn.Sequential(*(nn.Linear(4, 4) for _ in range(8)))
    load_checkpoint_and_dispatch(copy.deepcopy(model), saved(model), {"": 0})
    assert torch.cuda.max_memory_allocated(1) == 0
    assert gpus.devices(load_checkpoint_and_dispatch(model, saved(model), "auto")) == ["cuda:0", "cuda:1"]
