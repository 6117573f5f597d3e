import pytest
import torch
from accelerate import cpu_offload, disk_offload
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder
from tests import gpus

pytestmark = pytest.mark.needs("offload-loads-root-weights")


@pytest.mark.parametrize("to_disk", [False, True])
def test_it_runs_on_the_gpu_and_answers_where_the_input_was(to_disk):
    gpus.use_two()
    layer = nn.Linear(2, 2)
    expected = layer(torch.ones(2))
    disk_offload(layer, folder(), 0) if to_disk else cpu_offload(layer, 0)
    assert torch.allclose(layer(torch.ones(2)), expected)
    assert gpus.devices(layer) == ["meta"]
