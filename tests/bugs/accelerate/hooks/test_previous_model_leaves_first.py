import accelerate
import pytest
import torch
from torch import nn

from tests import gpus

pytestmark = pytest.mark.needs("previous-model-leaves-first")


def test_only_one_model_is_on_the_gpu_at_a_time():
    gpus.use_two()
    first, hook = accelerate.cpu_offload_with_hook(nn.Linear(64, 64), 0)
    second, _ = accelerate.cpu_offload_with_hook(nn.Linear(64, 64), 0, prev_module_hook=hook)
    with torch.no_grad():
        second(first(torch.ones(64)))
    assert (gpus.devices(first), gpus.devices(second)) == (["cpu"], ["cuda:0"])
    assert torch.cuda.max_memory_allocated(0) < 1.5 * 4 * 64 * 64
