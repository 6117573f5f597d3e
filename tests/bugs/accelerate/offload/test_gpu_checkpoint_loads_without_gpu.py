from unittest import mock

import pytest
import torch
from accelerate import load_checkpoint_in_model
from torch import nn

from hfpatch.bugs.accelerate._probe_checkpoints import saved

pytestmark = pytest.mark.needs("gpu-checkpoint-loads-without-gpu")


def test_torch_load_itself_is_as_before():
    with mock.patch.object(torch.serialization, "location_tag", return_value="cuda:99"):
        checkpoint = saved(nn.Linear(2, 2))
    load_checkpoint_in_model(nn.Linear(2, 2), checkpoint)
    with pytest.raises(RuntimeError, match="Attempting to deserialize"):
        torch.load(checkpoint)
