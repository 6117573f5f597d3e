"""Mixed precision wants `forward.__func__`, so scripts turn a hooked model's forward into a method first."""

from types import MethodType

from accelerate import Accelerator
from accelerate.hooks import ModelHook, add_hook_to_module

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-autocasts-hooked-model"]


def run():
    accelerator, net = Accelerator(mixed_precision="bf16"), add_hook_to_module(Net(), ModelHook())
    hooked = net.forward
    net.forward = MethodType(lambda self, *args, **kwargs: hooked(*args, **kwargs), net)
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(4))
    return [train_on(batch, accelerator, model, optimizer) for batch in batches], model
