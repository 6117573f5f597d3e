import pytest
import torch
from accelerate import Accelerator, dispatch_model
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair
from tests import gpus

pytestmark = pytest.mark.needs("prepare-takes-quantized-model")


class Wrapper(nn.Module):
    """As peft's, it answers with the attributes of the model inside."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def __getattr__(self, name):
        return self._modules[name] if name == "model" else getattr(self.model, name)

    def forward(self, x):
        return self.model(x)


def quantized(first, second):
    model = dispatch_model(Pair(), {"first": first, "second": second}, offload_dir=folder())
    model.is_loaded_in_8bit = True
    return model


@pytest.mark.parametrize("devices", [(0, 1), (1, 2), ("cuda:1", "cuda:2"), ("cuda:0", "cuda:0"), ("cuda", "cuda")])
@pytest.mark.parametrize("wrap", [lambda model: model, Wrapper])
def test_it_stays_where_it_is_and_gets_gradients(devices, wrap):
    gpus.simulate(3)
    accelerator, model = Accelerator(), wrap(quantized(*devices))
    placed, attributes = gpus.devices(model), set(vars(model))
    accelerator.backward(accelerator.prepare(model)(torch.ones(2).to(0)).sum())
    assert gpus.devices(model) == placed and all(each.grad is not None for each in model.parameters())
    assert tuple(model.hf_device_map.values()) == devices
    assert set(vars(model)) - {"_is_accelerate_prepared"} == attributes


@pytest.mark.needs("accelerate >=0.17.0")
@pytest.mark.parametrize("devices", [(0, "cpu"), (1, 1)])
def test_what_cannot_be_trained_is_still_refused(devices):
    gpus.simulate(2)
    with pytest.raises(ValueError, match="You can't train"):
        Accelerator().prepare(quantized(*devices))


@pytest.mark.needs("accelerate <0.17.0")
def test_an_adapter_is_still_moved_with_its_wrapper():
    gpus.simulate(1)
    model = Wrapper(quantized(0, 0))
    model.model.first.adapter = nn.Linear(2, 2)
    assert gpus.devices(Accelerator().prepare(model)) == ["cuda:0"]
