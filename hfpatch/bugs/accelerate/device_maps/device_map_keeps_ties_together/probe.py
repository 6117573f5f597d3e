"""Plans a tied model, empty and real, at ten budgets, and counts the plans that split a tie."""

from accelerate import infer_auto_device_map, init_empty_weights
from torch import nn

from hfpatch.bugs.accelerate.device_maps._probing import Tied, bytes_of

EXPECTED = {"empty": 0, "real": 0}

_GROUPS = (("embedding", "head", "other_head"), ("h.1", "h.10"))


def probe() -> object:
    with init_empty_weights():
        empty = Tied()
    real = Tied().tie_weights()
    total = bytes_of(real)

    def splits(model: nn.Module, budget: int) -> bool:
        plan = infer_auto_device_map(model, max_memory={"cpu": budget})

        def device(name: str) -> object:
            return next(place for key, place in plan.items() if not key or f"{name}.weight.".startswith(f"{key}."))

        return any(len(set(map(device, group))) > 1 for group in _GROUPS)

    budgets = [total * tenths // 10 for tenths in range(4, 14)]
    return {name: sum(splits(model, each) for each in budgets) for name, model in (("empty", empty), ("real", real))}
