"""trl puts its value head on the GPU of the split model's last layer, before prepare()."""

from accelerate import Accelerator, dispatch_model
from torch import nn

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-moves-unmapped-modules"]
NEEDS = ["accelerate >=0.18.0"]
GPUS = 2


class Critic(nn.Module):
    def __init__(self):
        super().__init__()
        self.policy = dispatch_model(Net(), {"body": 0, "drop": 0, "head": 1})
        self.value = nn.Linear(1, 1).to(1)

    def forward(self, x, labels):
        return {"loss": self.value(self.policy(x)["logits"].to(1)).pow(2).mean()}


def run():
    accelerator, critic = Accelerator(), Critic()
    model, optimizer, batches = accelerator.prepare(critic, adamw(critic), loader(4))
    for batch in batches:
        train_on(batch, accelerator, model, optimizer)
    return model
