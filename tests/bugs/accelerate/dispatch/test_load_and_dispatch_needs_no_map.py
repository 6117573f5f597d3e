import pytest
from accelerate import load_checkpoint_and_dispatch

from hfpatch.bugs._shared.probing.models import Pair
from hfpatch.bugs.accelerate._probe_checkpoints import saved

pytestmark = pytest.mark.needs("load-and-dispatch-needs-no-map")


def test_the_model_gets_no_hooks():
    model = Pair()
    assert load_checkpoint_and_dispatch(model, saved(Pair()), device_map=None) is model
    assert not hasattr(model, "_hf_hook") and not hasattr(model, "hf_device_map")
