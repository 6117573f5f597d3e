import pytest
import torch
from accelerate import dispatch_model
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair
from tests import gpus

pytestmark = pytest.mark.needs("skip-keys-reach-submodules")


@pytest.mark.parametrize("enabled", [False, True])
def test_hooks_in_resident_and_offloaded_blocks(enabled):
    hfpatch.activate(enable="skip-keys-reach-submodules" if enabled else (), strict=True)
    model = nn.Sequential(nn.Sequential(Pair()), nn.Sequential(Pair()))
    dispatch_model(model, {"0": "cpu", "1": "disk"}, offload_dir=folder(), skip_keys="cache")
    assert [block[0]._hf_hook.skip_keys for block in model] == ["cache" if enabled else None] * 2


class Storing(nn.Linear):
    def forward(self, x, cache):
        cache["seen on"] = str(cache["state"].device)
        return x


@pytest.mark.parametrize(("state_on", "stored"), [(1, {"seen on": "cuda:1"}), (0, {})])
def test_by_default_it_is_skipped_where_its_tensors_are_already(state_on, stored):
    gpus.use_two()
    model = nn.Sequential(nn.Linear(2, 2), nn.Sequential(Storing(2, 2)))
    dispatch_model(model, {"0": 0, "1": 1}, skip_keys="cache")
    cache = {"state": torch.ones(1).to(state_on)}
    model[1][0](torch.ones(2), cache=cache)
    assert {key: cache[key] for key in cache.keys() - {"state"}} == stored
