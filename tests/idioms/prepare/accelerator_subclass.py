"""Frameworks subclass Accelerator, and pass arguments on to it by name."""

from accelerate import Accelerator

from tests.idioms.harness.calls import counted
from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-registers-model-once", "prepare-wraps-once", "prepare-keeps-dispatched-model"]


class Logged(Accelerator):
    @counted
    def prepare_model(self, model, **options):
        return super().prepare_model(model=model, **options)

    @counted
    def prepare_optimizer(self, optimizer, **options):
        return super().prepare_optimizer(optimizer=optimizer, **options)

    @counted
    def prepare_data_loader(self, data_loader, **options):
        return super().prepare_data_loader(data_loader=data_loader, **options)


def run():
    accelerator, net = Logged(), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(4))
    return [train_on(batch, accelerator, model, optimizer) for batch in batches], model
