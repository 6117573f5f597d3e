import pytest
import torch
from accelerate import load_checkpoint_and_dispatch
from accelerate.utils import modeling

from hfpatch.bugs.accelerate._probe_checkpoints import saved
from hfpatch.bugs.accelerate.device_maps._probing import three_layers
from tests import gpus, simgpu

pytestmark = pytest.mark.needs("busy-gpu-is-skipped")


@pytest.mark.parametrize("strategy", ["auto", "balanced_low_0", "sequential"])
def test_the_model_runs_on_the_other_gpus(strategy, caplog):
    simgpu.install(3, [1 << 20, 0, 1 << 20])
    model, x = three_layers().eval(), torch.ones(2, 3)
    expected = model(x)
    load_checkpoint_and_dispatch(model, saved(model), strategy)
    assert torch.equal(model(x.to(model[0].weight.device)).cpu(), expected)
    assert set(gpus.devices(model)) <= {"cuda:0", "cuda:2"}
    assert "GPU 1 cannot be used" in caplog.text


def test_it_does_not_fall_back_to_the_cpu():
    simgpu.install(2, 0)
    with pytest.raises(RuntimeError, match="out of memory"):
        modeling.get_max_memory()
