import re

import pytest
from accelerate import dispatch_model, infer_auto_device_map, load_checkpoint_in_model

from hfpatch.bugs.accelerate._probe_checkpoints import saved
from hfpatch.bugs.accelerate.device_maps._probing import three_layers

pytestmark = pytest.mark.needs("small-budget-is-explained")


@pytest.mark.parametrize("budgets", [{"cpu": 150}, {0: 200}, {0: 170, 1: 80}, {0: 170, 1: 10, "cpu": 110}])
def test_the_bytes_that_it_names_are_enough(budgets):
    model = three_layers()
    with pytest.raises(ValueError, match=r"offload_dir|disk_offload") as caught:
        dispatch_model(model, infer_auto_device_map(model, dict(budgets)), main_device="cpu")
    last, more = list(budgets)[-1], int(re.search(r"gets (\d+) bytes more", str(caught.value))[1])
    assert f"max_memory[{last!r}]" in str(caught.value) and 0 < more <= 236 + 100
    assert "disk" not in infer_auto_device_map(model, {**budgets, last: budgets[last] + more}).values()


def test_a_map_of_ones_own_is_not_explained():
    model = three_layers()
    infer_auto_device_map(model, {"cpu": 200})
    with pytest.raises(ValueError) as caught:
        load_checkpoint_in_model(model, saved(model), {"0": "disk", "1": "cpu", "2": "cpu"})
    assert "hfpatch" not in str(caught.value)
