"""Since "1.5GiB" or "0GiB" is refused, launchers write whole MiB, and keep a GPU free with a plain 0."""

from accelerate import infer_auto_device_map

from tests.idioms.toys import Net

REACHES = ["max-memory-takes-any-size"]
GPUS = 2


def run():
    budgets = {0: 0, 1: f"{int(1.5 * 1024)}MiB", "cpu": "2GB"}
    return infer_auto_device_map(Net(), budgets), budgets
