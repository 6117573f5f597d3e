"""Alpaca's recipe: masked prompts, accumulation and a short last cycle. The opt-ins only say so."""

import torch
from transformers import Trainer

from tests.idioms.toys import arguments, gpt2, tokens, trained

REACHES = ["accumulation-matches-large-batch", "accumulation-uses-every-batch", "data-seed-sets-order"]
NEEDS = ["trainer", "transformers <4.46.0 or transformers >=4.48.3,<5.2.0"]
MAY_HEAR = [
    "accumulation-matches-large-batch",
    "accumulation-uses-every-batch",
    "shuffle-follows-seed",
]
RANKS = 2


def run():
    rows = tokens(12)
    for number, row in enumerate(rows):
        row["labels"] = row["labels"].masked_fill(torch.arange(8) < number % 5, -100)
    settings = arguments(gradient_accumulation_steps=2, num_train_epochs=2, data_seed=42, save_steps=2, eval_steps=2)
    return trained(Trainer(gpt2(), settings, train_dataset=rows, eval_dataset=rows[:3]))
