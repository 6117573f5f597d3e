"""Spreads a real model over two simulated GPUs, the CPU and the disk, and trains it on the two GPUs. Prints JSON."""

import json
import sys
import tempfile

import torch

from tests import simgpu

simgpu.install(2)

from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments  # noqa: E402

TEXT = "A device map says where each layer of a model lives, and hooks carry the inputs from one layer to the next."
NO_DROPOUT = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
# The embedding has 147 MiB, and each of the six blocks 27. The first GPU and the CPU keep room for the largest layer.
BUDGETS = {0: "220MiB", 1: "60MiB", "cpu": "70MiB"}


def losses(model, ids):
    options = {"max_steps": 3, "per_device_train_batch_size": 1, "learning_rate": 1e-3, "optim": "sgd"}
    args = TrainingArguments(tempfile.mkdtemp(), logging_steps=1, save_strategy="no", report_to=[], **options)
    trainer = Trainer(model=model, args=args, train_dataset=[{"input_ids": ids, "labels": ids}] * 3)
    trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


def plain_losses(model, ids):
    """What Trainer does by default, in torch alone and on the CPU."""
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / 3)
    for _ in range(3):
        loss = model(ids[None], labels=ids[None]).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        yield loss.item()


def main(path):
    def load(**options):
        return AutoModelForCausalLM.from_pretrained(path, **NO_DROPOUT, **options)

    ids = torch.tensor(AutoTokenizer.from_pretrained(path)(TEXT)["input_ids"])
    in_memory = load()
    spread = load(device_map="sequential", max_memory=dict(BUDGETS), offload_folder=tempfile.mkdtemp())
    with torch.no_grad():
        error = (spread(ids[None].to(0)).logits.cpu() - in_memory(ids[None]).logits).abs().max().item()
    found = {"spread_over": sorted(set(map(str, spread.hf_device_map.values()))), "logits_error": error}
    del spread
    split = load(device_map="auto", max_memory={0: "360MiB", 1: "360MiB"})
    found.update(losses=losses(split, ids), expected_losses=list(plain_losses(in_memory, ids)))
    found["trained_on"] = sorted({str(each.device) for each in split.parameters()})
    print(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])
