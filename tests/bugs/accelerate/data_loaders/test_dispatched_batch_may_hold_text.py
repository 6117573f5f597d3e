import pytest
import torch
from accelerate.utils import concatenate

pytestmark = pytest.mark.needs("dispatched-batch-may-hold-text")


def test_two_batches_with_text_are_still_refused():
    batch = {"id": torch.ones(1), "text": "a", "extra": None}
    assert concatenate([batch]) == batch
    with pytest.raises(TypeError, match="Can only concatenate"):
        concatenate([batch, batch])
