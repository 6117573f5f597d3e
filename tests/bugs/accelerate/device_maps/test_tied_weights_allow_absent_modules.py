import pytest
import torch
from accelerate import load_checkpoint_and_dispatch
from accelerate.utils import modeling
from torch import nn

from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate._probe_checkpoints import saved

pytestmark = pytest.mark.needs("tied-weights-allow-absent-modules")


def test_such_a_model_is_planned_and_dispatched():
    model = Pair()
    model.second.weight, model.pooler = model.first.weight, nn.Identity()
    model.pooler = None
    expected = model(torch.ones(2))
    assert modeling.find_tied_parameters(model) == [["first.weight", "second.weight"]]
    load_checkpoint_and_dispatch(model, saved(model), "auto", {"cpu": 900}, force_hooks=True)
    assert torch.equal(model(torch.ones(2)), expected)
