"""Balances 236 bytes over GPUs 0 and 2 of three, keeping GPU 0 low."""

from accelerate.utils import modeling

from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus, three_layers

EXPECTED = {"shares": [0, 0, 300]}


def probe() -> object:
    model = three_layers()
    with as_if_with_gpus():
        return {"shares": list(modeling.get_balanced_memory(model, {0: 300, 1: 0, 2: 300}, low_zero=True).values())}
