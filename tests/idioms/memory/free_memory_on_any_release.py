"""Code for several releases tries free_memory(model), and falls back to the call without arguments."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw

REACHES = ["free-memory-takes-objects"]


def run():
    accelerator, net = Accelerator(), Net()
    model, optimizer = accelerator.prepare(net, adamw(net))
    try:
        model, optimizer = accelerator.free_memory(model, optimizer)
    except TypeError:
        model = optimizer = None
        accelerator.free_memory()
    accelerator.save_state("empty")
    return model, optimizer, net
