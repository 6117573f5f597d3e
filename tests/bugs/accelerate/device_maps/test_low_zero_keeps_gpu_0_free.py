import pytest
import torch
from accelerate import load_checkpoint_and_dispatch
from accelerate.utils import modeling

import hfpatch
from hfpatch.bugs.accelerate._probe_checkpoints import saved
from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus, three_layers
from tests import gpus

pytestmark = pytest.mark.needs("low-zero-keeps-gpu-0-free")


def test_the_model_still_takes_inputs_from_gpu_0():
    hfpatch.activate(enable="low-zero-keeps-gpu-0-free", strict=True)
    gpus.simulate(3)
    model, x = three_layers().eval(), torch.ones(2, 3)
    expected = model(x)
    load_checkpoint_and_dispatch(model, saved(model), "balanced_low_0", {0: 300, 1: 0, 2: 300})
    output = model(x.to(0))
    assert gpus.devices(model) == ["cuda:2"]
    assert str(output.device) == "cuda:0" and torch.equal(output.cpu(), expected)


def test_gpu_0_is_kept_if_the_others_may_be_too_small():
    hfpatch.activate(enable="low-zero-keeps-gpu-0-free", strict=True)
    model = three_layers()
    with as_if_with_gpus():
        assert modeling.get_balanced_memory(model, {0: 300, 1: 0, 2: 230}, low_zero=True)[0] > 0


def test_by_default_the_weights_stay_on_gpu_0(caplog):
    model = three_layers()
    with as_if_with_gpus():
        assert modeling.get_balanced_memory(model, {0: 300, 1: 0, 2: 300}, low_zero=True)[0] > 0
    assert "HFPATCH_ENABLE=low-zero-keeps-gpu-0-free" in caplog.text
