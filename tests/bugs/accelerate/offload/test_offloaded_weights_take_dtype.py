import copy

import pytest
import torch
from accelerate import load_checkpoint_and_dispatch
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.accelerate._probe_checkpoints import saved
from tests import gpus

pytestmark = pytest.mark.needs("offloaded-weights-take-dtype")


def load(device_map, **options):
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2), nn.Linear(2, 2))
    model[2].register_buffer("positions", torch.tensor([2049]))
    expected = copy.deepcopy(model).bfloat16()(torch.ones(2).bfloat16())
    return load_checkpoint_and_dispatch(
        model, saved(model), device_map, offload_folder=folder(), dtype="bfloat16", **options
    ), expected


def test_a_model_on_a_gpu_the_cpu_and_the_disk_has_one_dtype():
    gpus.use_two()
    model, expected = load({"0": 0, "1": "cpu", "2": "disk"})
    assert torch.equal(model(torch.ones(2).bfloat16()), expected)
    assert model[2].positions.tolist() == [2049]


def test_a_model_without_a_gpu_is_cast_only_on_request(caplog):
    device_map = {"0": "cpu", "1": "cpu", "2": "disk"}
    for options in ({}, {"offload_state_dict": True}):
        assert load(device_map, **options)[0](torch.ones(2)).dtype == torch.float32
    assert "HFPATCH_ENABLE=offloaded-weights-take-dtype" in caplog.text
    hfpatch.activate(enable="offloaded-weights-take-dtype", strict=True)
    model, expected = load(device_map)
    assert torch.equal(model(torch.ones(2).bfloat16()), expected)
