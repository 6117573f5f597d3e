import pytest
from accelerate import cpu_offload
from accelerate.utils import modeling
from torch import nn

import hfpatch
from tests import gpus

pytestmark = pytest.mark.needs("offloaded-state-dict-is-on-cpu")


@pytest.mark.parametrize("enabled,device", [(False, "cuda:0"), (True, "cpu")])
def test_a_buffer_of_an_offloaded_layer(enabled, device):
    hfpatch.activate(enable="offloaded-state-dict-is-on-cpu" if enabled else (), strict=True)
    gpus.use_two()
    found = modeling.get_state_dict_offloaded_model(cpu_offload(nn.Sequential(nn.BatchNorm1d(2)), 0))
    assert (str(found["0.weight"].device), str(found["0.running_mean"].device)) == ("cpu", device)
