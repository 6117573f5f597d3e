import pytest
from accelerate import dispatch_model
from torch import nn

import hfpatch
from hfpatch.patching.probing.models import Pair, folder

pytestmark = pytest.mark.needs("skip-keys-reach-submodules")


@pytest.mark.parametrize("enabled", [False, True])
def test_hooks_in_resident_and_offloaded_blocks(enabled):
    hfpatch.activate(enable="skip-keys-reach-submodules" if enabled else (), strict=True)
    model = nn.Sequential(nn.Sequential(Pair()), nn.Sequential(Pair()))
    dispatch_model(model, {"0": "cpu", "1": "disk"}, offload_dir=folder(), skip_keys="cache")
    assert [block[0]._hf_hook.skip_keys for block in model] == ["cache" if enabled else None] * 2
