"""Two-stage training, as in LLaVA: the backbone is unfrozen, and the DDP model goes through prepare() again."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-registers-model-once"]
RANKS = 2


def run():
    accelerator = Accelerator(cpu=True)
    model = net = Net()
    batches = accelerator.prepare(loader(12))
    for frozen in (True, False):
        net.body.requires_grad_(not frozen)
        model, optimizer = accelerator.prepare(model, adamw(net))
        for batch in batches:
            train_on(batch, accelerator, model, optimizer)
    return net
