"""Two GPUs, real where the machine has them, and a tiny GPT-2 to train on them."""

import functools
import os
import sys
import tempfile

import pytest
import torch

STEPS = 3
SPLIT = {
    "transformer.wte": 0,
    "transformer.wpe": 0,
    "transformer.drop": 0,
    "transformer.h.0": 0,
    "transformer.h.1": 1,
    "transformer.ln_f": 1,
    "lm_head": 0,
}
CPU_AND_DISK = {**dict.fromkeys(SPLIT, "cpu"), "transformer.h.1": "disk"}
GPU_AND_CPU = {**dict.fromkeys(SPLIT, 0), "transformer.h.1": "cpu"}


def use_two():
    """For the rest of this process. `python -m lab.gpu` asks for one, and so finds the cases that need no more."""
    count = int(os.environ.get("LAB_GPUS", "2"))
    if torch.cuda.device_count() >= count:
        return
    if torch.cuda.is_available():
        pytest.skip("the machine has one GPU: hide it with CUDA_VISIBLE_DEVICES= to use simulated ones")
    simulate(count)


def simulate(count):
    from tests import simgpu

    simgpu.install(count)
    # The libraries may be imported already, and remember that there was no GPU.
    for name in ("accelerate.utils.imports", "transformers.utils.import_utils"):
        for value in list(vars(sys.modules.get(name, sys)).values()):
            if isinstance(value, functools._lru_cache_wrapper) and "cuda" in value.__name__:
                value.cache_clear()


def gpt2(device_map=None):
    """Offloaded layers are frozen, as nothing can train them."""
    from accelerate import dispatch_model
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.manual_seed(0)
    sizes = {"vocab_size": 64, "n_positions": 16, "n_embd": 32, "n_layer": 2, "n_head": 2}
    no_dropout = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0}
    model = GPT2LMHeadModel(GPT2Config(**sizes, **no_dropout, bos_token_id=0, eos_token_id=0, use_cache=False))
    if device_map is not None:
        main = next((device for device in device_map.values() if isinstance(device, int)), "cpu")
        model = dispatch_model(model, dict(device_map), main_device=main, offload_dir=tempfile.mkdtemp())
        model.tie_weights()  # the oldest releases untie what they move
        if any(parameter.is_meta for parameter in model.parameters()):
            model.transformer.h[1].requires_grad_(False)
    return model.train()


def rows(count=4 * STEPS):
    return [{"input_ids": torch.arange(16), "labels": torch.arange(16)} for _ in range(count)]


def devices(model):
    return sorted({str(parameter.device) for parameter in model.parameters()})


def close(losses, expected):
    """Trainer logs four decimals, and a real GPU rounds differently."""
    return len(losses) == len(expected) and all(abs(a - b) < 1e-3 for a, b in zip(losses, expected))


class WithHead(torch.nn.Module):
    """As trl wraps a language model."""

    def __init__(self, body):
        super().__init__()
        torch.manual_seed(1)
        self.body, self.head = body, torch.nn.Linear(64, 1)

    def forward(self, input_ids, labels):
        return {"loss": (self.head(self.body(input_ids).logits) - 1).pow(2).mean()}


def plain_losses(model, like_trainer=False):
    """The independent answer: torch alone, on the CPU."""
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-2, weight_decay=0)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: 1 - step / STEPS if like_trainer else 1)
    losses = []
    for batch in torch.utils.data.DataLoader(rows(), batch_size=4):
        loss = model(**batch)["loss"]
        loss.backward()
        if like_trainer:
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


def accelerator_losses(model):
    from accelerate import Accelerator

    accelerator = Accelerator()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-2, weight_decay=0)
    loader = torch.utils.data.DataLoader(rows(), batch_size=4)
    model, optimizer, loader = accelerator.prepare(model, optimizer, loader)
    losses = []
    for batch in loader:
        loss = model(**batch)["loss"]
        accelerator.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


def trainer_for(model=None, model_init=None, cls=None, **settings):
    from transformers import Trainer, TrainingArguments

    args = TrainingArguments(
        tempfile.mkdtemp(),
        max_steps=STEPS,
        per_device_train_batch_size=4,
        learning_rate=1e-2,
        logging_steps=1,
        optim="adamw_torch",
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
        remove_unused_columns=False,
        label_names=["labels"],
    )
    vars(args).update(settings)  # past the checks for bfloat16 hardware
    trainer = (cls or Trainer)(
        model=model, model_init=model_init, args=args, train_dataset=rows(24), eval_dataset=rows(4)
    )
    trainer.model_accepts_loss_kwargs = False  # the newest releases would count tokens their own way
    return trainer


def trainer_losses(trainer):
    trainer.train()
    return [float(entry["loss"]) for entry in trainer.state.log_history if "loss" in entry]


def train_placed(device_map, wrap=lambda model: model, **settings):
    """Where a dispatched model ends up in Trainer, and whether it learns as it does on the CPU."""
    use_two()
    reference = gpt2()
    reference.transformer.h[1].requires_grad_(device_map.get("transformer.h.1") not in ("cpu", "disk"))
    trainer = trainer_for(wrap(gpt2(device_map)), **settings)
    right = close(trainer_losses(trainer), plain_losses(wrap(reference), like_trainer=True))
    return {"devices": devices(trainer.model), "n_gpu": trainer.args.n_gpu, "right_losses": right}
