"""Balances 236 bytes over two GPUs of 200, keeping GPU 0 low."""

from accelerate.utils import modeling

from hfpatch.bugs.accelerate.device_maps._probing import as_if_with_gpus, three_layers

EXPECTED = {"shares": [36, 200]}


def probe() -> object:
    model = three_layers()
    with as_if_with_gpus():
        return {"shares": list(modeling.get_balanced_memory(model, {0: 200, 1: 200}, low_zero=True).values())}
