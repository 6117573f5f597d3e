"""An Accelerator loop: train with accumulation, save inside the second epoch, evaluate, and resume."""

import os

import torch
from accelerate import Accelerator, DeepSpeedPlugin
from accelerate.utils import set_seed
from torch.utils.data import DataLoader

from tests.idioms.toys import adamw, gpt2, tokens
from tests.sharded import backends

SAVED_AFTER = 2  # batches of the second epoch


def accelerator_for(backend):
    if backend == "fsdp":
        os.environ.update(ACCELERATE_USE_FSDP="true", FSDP_SYNC_MODULE_STATES="false")
        return Accelerator(gradient_accumulation_steps=2)
    os.environ["ACCELERATE_USE_DEEPSPEED"] = "true"
    sizes = {"train_batch_size": 8, "train_micro_batch_size_per_gpu": 2, "gradient_accumulation_steps": 2}
    config = backends.deepspeed_config(backend, **sizes)
    return Accelerator(gradient_accumulation_steps=2, deepspeed_plugin=DeepSpeedPlugin(hf_ds_config=config))


def prepared(accelerator, backend):
    set_seed(0)
    model = accelerator.prepare(gpt2()) if backend == "fsdp" else gpt2()  # FSDP replaces the parameters
    optimizer = adamw(model)
    rest = optimizer, torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
    # Without a generator of its own, each pass would draw from the one that dropout uses.
    rest += DataLoader(tokens(16), batch_size=2, generator=torch.Generator()), DataLoader(tokens(5), batch_size=2)
    return (model, *accelerator.prepare(*rest)) if backend == "fsdp" else accelerator.prepare(model, *rest)


def train(accelerator, backend, resume):
    model, optimizer, schedule, batches, held_out = prepared(accelerator, backend)
    epochs = [batches, batches]
    if resume:
        accelerator.load_state("state")
        epochs = [accelerator.skip_first_batches(batches, SAVED_AFTER)]
    losses = []
    for batch in (batch for epoch in epochs for batch in epoch):
        with accelerator.accumulate(model):
            loss = model(**batch).loss
            accelerator.backward(loss)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        losses.append(loss.item())
        if not resume and len(losses) == len(batches) + SAVED_AFTER:
            accelerator.save_state("state")
    model.eval()
    with torch.no_grad():
        evaluation = [accelerator.gather_for_metrics(model(**batch).logits.mean((1, 2))) for batch in held_out]
    weights = backends.local_weights(model)
    return {"engine": backends.engine_of(model), "losses": losses, "evaluation": evaluation, "weights": weights}


def run(backend):
    backends.start(backend)
    accelerator = accelerator_for(backend)
    whole = train(accelerator, backend, resume=False)
    accelerator.free_memory()
    return {"whole": whole, "resumed": train(accelerator, backend, resume=True)}
