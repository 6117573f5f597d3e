"""Hands free_memory() and clear() the objects to free."""

from accelerate import Accelerator

EXPECTED = {"free_memory": [None, None], "clear": [None]}


def probe() -> object:
    accelerator = Accelerator()
    return {"free_memory": accelerator.free_memory(object(), object()), "clear": accelerator.clear(object())}
