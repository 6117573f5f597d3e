import pytest
from accelerate import infer_auto_device_map

import hfpatch
from hfpatch.bugs.accelerate.device_maps._probing import three_layers

pytestmark = pytest.mark.needs("planner-fills-gpus-first")


def test_it_only_reports_until_it_is_enabled(caplog):
    assert infer_auto_device_map(three_layers(), {1: 900, 0: 900, "cpu": 900}) == {"": 1}
    assert "planner-fills-gpus-first" not in caplog.text
    assert infer_auto_device_map(three_layers(), {"cpu": 900, 0: 900}) == {"": "cpu"}
    assert "HFPATCH_ENABLE=planner-fills-gpus-first" in caplog.text
    hfpatch.activate(enable="planner-fills-gpus-first", strict=True)
    assert infer_auto_device_map(three_layers(), {"cpu": 900, 1: 900, 0: 900}) == {"": 0}
