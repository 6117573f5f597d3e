"""Under DataParallel a script turns the token count off, or passes one number for each GPU."""

import torch

from tests import gpus

REACHES = ["data-parallel-takes-token-count"]
NEEDS = ["data-parallel-takes-token-count"]
GPUS = 2


class Scaled(torch.nn.Linear):
    def forward(self, x, num_items_in_batch):
        return super().forward(x) / num_items_in_batch


def run():
    counts = torch.tensor([3.0, 5.0], device=0)
    by_hand = torch.nn.DataParallel(Scaled(1, 1).to(0))(x=torch.ones(4, 1, device=0), num_items_in_batch=counts)
    return by_hand, gpus.trainer_losses(gpus.trainer_for(gpus.gpt2()))  # its model_accepts_loss_kwargs is False
