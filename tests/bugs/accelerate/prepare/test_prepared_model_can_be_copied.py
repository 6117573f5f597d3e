import copy
import gc
import pickle
import weakref

import pytest
import torch
from accelerate import Accelerator
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.models import Pair

pytestmark = pytest.mark.needs("prepared-model-can-be-copied")

X = torch.tensor([[0.123, 4.567]])


def prepared():
    accelerator, plain = Accelerator(mixed_precision="bf16", cpu=True), Pair()
    return accelerator, accelerator.prepare(copy.deepcopy(plain)), plain


def test_a_copy_of_a_copy_keeps_mixed_precision_and_outlives_the_original():
    accelerator, model, plain = prepared()
    expected, duplicate, original = model(X).detach(), copy.deepcopy(copy.deepcopy(model)), weakref.ref(model)
    accelerator.free_memory()
    del model
    gc.collect()
    assert original() is None
    assert torch.equal(duplicate(X), expected) and not torch.equal(expected, plain(X))


@pytest.mark.needs("accelerate >=0.15.0")
def test_a_copy_can_be_unwrapped():
    accelerator, model, plain = prepared()
    duplicate = accelerator.unwrap_model(copy.deepcopy(model), keep_fp32_wrapper=False)
    nn.init.zeros_(model.second.weight)
    assert torch.equal(duplicate(X), plain(X))


@pytest.mark.needs("accelerate >=0.15.0,<0.19.0")
def test_a_pickle_loads_without_hfpatch():
    _, model, plain = prepared()
    data = pickle.dumps(model)
    hfpatch.deactivate()
    assert b"hfpatch." not in data.replace(b"hfpatch.bugs._shared.probing", b"")
    assert torch.equal(pickle.loads(data)(X), plain(X))
