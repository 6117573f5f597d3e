from pathlib import Path

import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file
from torch import nn

from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair

pytestmark = pytest.mark.needs("save-model-writes-safetensors")


@pytest.mark.parametrize("shard_size", [20, "1GB"])
def test_tied_strided_and_overlapping_weights(shard_size):
    model, path = Pair(), folder()
    model.first.weight = model.second.weight = nn.Parameter(torch.randn(2, 2).t())
    both = torch.randn(4)
    model.first.bias, model.second.bias = nn.Parameter(both[:2]), nn.Parameter(both[2:])
    Accelerator().save_model(model, path, max_shard_size=shard_size, safe_serialization=True)
    found = {name: each for file in Path(path).glob("*.safetensors") for name, each in load_file(file).items()}
    assert sorted(found) == ["first.bias", "first.weight", "second.bias"]
    assert all(torch.equal(each, model.state_dict()[name]) for name, each in found.items())


def test_other_files_stay_pickles():
    accelerator, path = Accelerator(), folder()
    accelerator.save_model(Pair(), path)
    accelerator.save({"step": 3}, f"{path}/state.safetensors")
    assert len(torch.load(f"{path}/pytorch_model.bin")) == 4 and torch.load(f"{path}/state.safetensors") == {"step": 3}
