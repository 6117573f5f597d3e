import pytest
import torch
from accelerate import init_empty_weights
from accelerate import utils as accelerate_utils
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.models import Pair, half_on_disk
from tests import gpus
from tests.stack import here

opt_in = pytest.mark.needs("keep-checkpoint-dtype")


def dtypes(model):
    return {each.dtype for each in model.parameters()}


def set_weight(value, *args, **kwargs):
    module = nn.Linear(2, 2)
    accelerate_utils.set_module_tensor_to_device(module, "weight", "cpu", value, *args, **kwargs)
    return module.weight


def test_dtype_is_honoured_by_name_and_by_position():
    value = torch.full((2, 2), 0.1)
    assert torch.equal(set_weight(value, dtype=torch.float16), value.half())
    assert torch.equal(set_weight(value, torch.bfloat16), value.bfloat16())


@opt_in
def test_the_cast_stays_until_it_is_asked_away():
    value = torch.ones(2, 2, dtype=torch.bfloat16)
    assert (here.record("keep-checkpoint-dtype").state, set_weight(value).dtype) == ("available", torch.float32)
    hfpatch.activate(enable="keep-checkpoint-dtype")
    assert set_weight(value).dtype == torch.bfloat16
    assert set_weight(value, dtype=torch.float16).dtype == torch.float16
    assert set_weight(value.long()).dtype == torch.float32


@opt_in
@pytest.mark.parametrize("second", ["cpu", "disk"])
@pytest.mark.parametrize("through_disk", [False, True], ids=["", "offload-state-dict"])
def test_a_checkpoint_keeps_its_dtype_and_runs(second, through_disk, tmp_path):
    from accelerate import load_checkpoint_and_dispatch

    hfpatch.activate(enable="keep-checkpoint-dtype")
    saved, x = Pair().bfloat16(), torch.ones(1, 2, dtype=torch.bfloat16)
    torch.save(saved.state_dict(), tmp_path / "block.bin")
    with init_empty_weights():
        model = Pair()
    model = load_checkpoint_and_dispatch(
        model,
        str(tmp_path / "block.bin"),
        {"first": "cpu", "second": second},
        offload_folder=str(tmp_path / "offload"),
        offload_state_dict=through_disk,
    )
    assert dtypes(model) == {torch.bfloat16}
    assert torch.equal(model(x), saved(x))


@opt_in
def test_from_pretrained_and_offload_hooks_stay_as_they_are(tmp_path):
    gpus.gpt2().bfloat16().save_pretrained(tmp_path)

    def results():
        loaded = type(gpus.gpt2()).from_pretrained(tmp_path, device_map={"": "cpu"}, offload_state_dict=True)
        hooked = half_on_disk().double()  # its weights on the disk are still float32
        return dtypes(loaded), hooked(torch.ones(1, 2, dtype=torch.float64)).dtype

    without = results()
    hfpatch.activate(enable="keep-checkpoint-dtype")
    assert results() == without
    assert here.record("keep-checkpoint-dtype").fired == 0
