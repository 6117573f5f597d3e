import pytest
import torch
from accelerate import load_checkpoint_in_model

from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate._probe_checkpoints import saved

pytestmark = pytest.mark.needs("offload-state-dict-takes-bfloat16")


def test_beside_other_dtypes():
    model, loaded = Pair(), Pair()
    model.first.bfloat16()
    load_checkpoint_in_model(loaded, saved(model), {"": "cpu"}, offload_state_dict=True)
    assert all(torch.equal(a, b) for a, b in zip(loaded.parameters(), model.parameters()))
