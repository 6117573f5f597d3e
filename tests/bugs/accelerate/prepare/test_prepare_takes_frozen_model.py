import accelerate
import pytest
from accelerate import Accelerator
from torch import nn

from tests import gpus

pytestmark = pytest.mark.needs("prepare-takes-frozen-model")


def test_it_is_moved_and_registered_and_the_state_is_untouched():
    gpus.use_two()
    accelerator, layer = Accelerator(), nn.Linear(2, 2).requires_grad_(False)
    accelerator.state.distributed_type = accelerate.DistributedType.MULTI_GPU
    assert gpus.devices(accelerator.prepare(layer)) == ["cuda:0"]
    assert accelerator._models == [layer] and accelerator.distributed_type == "MULTI_GPU"
