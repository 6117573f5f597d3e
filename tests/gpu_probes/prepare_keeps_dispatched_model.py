import torch

from tests import gpus

EXPECTED = {"devices": ["cuda:0", "cuda:1"], "right_losses": True}


class Wrapper(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, **batch):
        return self.model(**batch)


def probe():
    gpus.use_two()
    model = Wrapper(gpus.gpt2(gpus.SPLIT))
    right = gpus.close(gpus.accelerator_losses(model), gpus.plain_losses(gpus.gpt2()))
    return {"devices": gpus.devices(model), "right_losses": right}
