"""Plans a small model without budgets, and with one for the disk."""

from accelerate import infer_auto_device_map

from hfpatch.bugs.accelerate.device_maps._probing import three_layers

EXPECTED = {"without_budgets": 1, "with_the_disk": ["cpu", "disk"]}


def probe() -> object:
    return {
        "without_budgets": len(infer_auto_device_map(three_layers())),
        "with_the_disk": sorted(set(infer_auto_device_map(three_layers(), {"cpu": 200, "disk": 900}).values())),
    }
