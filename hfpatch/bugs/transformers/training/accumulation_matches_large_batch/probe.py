"""Takes one step on four rows of different lengths: as one batch, and as four accumulated ones."""

from __future__ import annotations

import torch
from transformers import GPT2Config, GPT2LMHeadModel

from hfpatch.bugs.transformers._probe_trainer import trainer_for
from hfpatch.bugs.transformers._version import RELEASE

EXPECTED = {"error_of_gradient": 0, "error_of_loss": 0}


def step(batch: int) -> tuple[torch.Tensor, float]:
    torch.manual_seed(0)
    sizes = {"n_layer": 1, "n_head": 2, "n_embd": 8, "vocab_size": 32, "n_positions": 16}
    model = GPT2LMHeadModel(GPT2Config(**sizes, resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0))
    data = [
        {"input_ids": row, "labels": row.masked_fill(torch.arange(16) >= length, -100)}
        for row, length in zip(torch.randint(32, (4, 16)), (2, 4, 16, 16))
    ]
    before = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    trainer = trainer_for(model, data, batch, gradient_accumulation_steps=4 // batch, learning_rate=1, max_grad_norm=0)
    loss = trainer.train().training_loss
    return before - torch.nn.utils.parameters_to_vector(model.parameters()).detach(), loss


def probe() -> object:
    (whole, whole_loss), (parts, parts_loss) = step(4), step(1)
    if (5, 2) <= RELEASE < (5, 5, 4):  # the gradient's size is wrong there too, which is accumulation-averages-batches
        parts *= whole.norm() / parts.norm()
    return {
        "error_of_gradient": round(float((parts - whole).norm() / whole.norm()), 5),
        "error_of_loss": round(abs(parts_loss / whole_loss - 1), 5),
    }
