"""A retrieval wrapper keeps its large frozen table on the CPU, beside a model that fills the GPUs."""

from accelerate import Accelerator, dispatch_model
from torch import nn

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-moves-unmapped-modules"]
NEEDS = ["accelerate >=0.18.0"]
GPUS = 2


class Retriever(nn.Module):
    def __init__(self):
        super().__init__()
        self.reader = dispatch_model(Net(), {"body": 0, "drop": 0, "head": 1})
        self.table = nn.Embedding(16, 1).requires_grad_(False)

    def forward(self, x, labels):
        return self.reader(self.table(x.flatten().long().cpu()).to(x.device))


def run():
    accelerator, retriever = Accelerator(), Retriever()
    model, optimizer, batches = accelerator.prepare(retriever, adamw(retriever), loader(4))
    for batch in batches:
        train_on(batch, accelerator, model, optimizer)
    return model
