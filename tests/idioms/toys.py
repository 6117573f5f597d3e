"""A tiny model, data set and Trainer for the idioms. Calls into them are counted."""

import dataclasses
import os

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset

from tests.idioms.harness.calls import counted


class Net(nn.Module):
    """It has dropout, so that a stray random draw shows, and it notes the rows that it trains on."""

    def __init__(self, width=4):
        super().__init__()
        self.body, self.drop, self.head = nn.Linear(1, width), nn.Dropout(0.1), nn.Linear(width, 1)
        self.seen = []

    def forward(self, x, labels=None):
        if self.training:
            self.seen.append(x.flatten().int().tolist())
        logits = self.head(self.drop(self.body(x / 16).tanh()))
        return {
            "loss": (logits.float() - (1 if labels is None else labels.to(logits.device))).pow(2).mean(),
            "logits": logits,
        }


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(2, 2), nn.Linear(2, 2)

    def forward(self, x):
        return self.second(self.first(x))


class Rows(Dataset):
    def __init__(self, length):
        self.length = length

    @counted
    def __len__(self):
        return self.length

    @counted
    def __getitem__(self, index):
        if index >= self.length:
            raise IndexError(index)
        return {"x": torch.tensor([float(index)]), "labels": torch.tensor([index % 3 / 2])}


def loader(length, batch_size=2, **options):
    return DataLoader(Rows(length), batch_size=batch_size, **options)


def adamw(model):
    return torch.optim.AdamW([each for each in model.parameters() if each.requires_grad], lr=0.05)


def numbers(batch):
    return batch["x"].flatten().int().tolist()


def train_on(batch, accelerator, model, optimizer):
    """One batch of the usual loop. Says whether the optimizer stepped."""
    with accelerator.accumulate(model):
        accelerator.backward(model(**batch)["loss"])
        optimizer.step()
        optimizer.zero_grad()
    return accelerator.sync_gradients


def gpt2(**sizes):
    from transformers import GPT2Config, GPT2LMHeadModel

    tiny = {"vocab_size": 32, "n_positions": 8, "n_embd": 8, "n_layer": 1, "n_head": 2, "use_cache": False}
    return GPT2LMHeadModel(GPT2Config(**{**tiny, **sizes}, bos_token_id=0, eos_token_id=0))


def tokens(length):
    rows = torch.randint(32, (length, 8), generator=torch.Generator().manual_seed(1))
    return [{"input_ids": row, "labels": row} for row in rows]


def arguments(folder="out", **settings):
    """TrainingArguments on any release, for one process or for gloo ranks."""
    from transformers import TrainingArguments

    fields = {field.name for field in dataclasses.fields(TrainingArguments)}
    usual = {"num_train_epochs": 1, "per_device_train_batch_size": 2, "learning_rate": 0.05, "optim": "adamw_torch"}
    usual.update(save_strategy="steps" if "save_steps" in settings else "no", logging_steps=1)
    usual.update(report_to=[], disable_tqdm=True, dataloader_pin_memory=False)
    if "WORLD_SIZE" in os.environ:
        usual["use_cpu" if "use_cpu" in fields else "no_cuda"] = True
        usual["ddp_backend" if "ddp_backend" in fields else "xpu_backend"] = "gloo"
    if "eval_steps" in settings:
        usual["eval_strategy" if "eval_strategy" in fields else "evaluation_strategy"] = "steps"
    return TrainingArguments(folder, **{**usual, **settings})


def trained(trainer, resume=None):
    """Trains, and returns all that tells one run from another."""
    trainer.train(resume)
    seen = getattr(trainer.model, "seen", None)
    return {"model": trainer.model, "log": trainer.state.log_history, "steps": trainer.state.global_step, "seen": seen}
