import pytest
import torch
from accelerate import init_empty_weights
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.probing.models import Pair

pytestmark = pytest.mark.needs("parameters-may-have-attributes")


def marked():
    parameter = nn.Parameter(torch.ones(2), requires_grad=False)
    parameter.no_weight_decay = True
    return parameter


def test_an_empty_parameter_keeps_its_attributes():
    module = nn.Module()
    with init_empty_weights():
        module.scale = marked()
    assert module.scale.is_meta and module.scale.no_weight_decay and not module.scale.requires_grad


@pytest.mark.needs("accelerate <0.17.0")
def test_a_loaded_parameter_keeps_them():
    model = Pair()
    model.first.bias = marked()
    modeling.set_module_tensor_to_device(model, "first.bias", "cpu", value=torch.zeros(2))
    assert model.first.bias.tolist() == [0, 0] and model.first.bias.no_weight_decay
