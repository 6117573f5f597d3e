import pytest
import torch
from accelerate import init_empty_weights
from torch import nn

pytestmark = pytest.mark.needs("empty-weights-take-any-buffer")


def test_by_position_and_in_nested_contexts():
    before, module = nn.Module.register_buffer, nn.Module()
    with init_empty_weights(include_buffers=True), init_empty_weights(include_buffers=True):
        module.register_buffer("cache", torch.ones(2), False)
        module.register_buffer("table", torch.ones(2), True)
    assert list(module.state_dict()) == ["table"] and module.cache.is_meta
    assert nn.Module.register_buffer is before
