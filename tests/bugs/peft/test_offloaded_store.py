import pytest
from accelerate import cpu_offload
from accelerate.hooks import remove_hook_from_module
from torch import nn

from hfpatch.bugs.peft.adapters._offloaded import move_store_to_memory
from tests import gpus


@pytest.mark.needs("adapter-merges-into-offloaded")
def test_a_weight_goes_back_to_its_gpu_when_the_hook_is_removed():
    gpus.use_two()
    layer = cpu_offload(nn.Linear(2, 2).to(1), execution_device=0)
    move_store_to_memory(layer)
    assert gpus.devices(remove_hook_from_module(layer)) == ["cuda:1"]
