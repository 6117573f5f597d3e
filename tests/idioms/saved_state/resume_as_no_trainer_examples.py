"""run_clm_no_trainer.py saved step_N on every batch while it counted N updates, and resumed after N whole cycles."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["load-state-restores-step", "skip-batches-keeps-remainder"]
NEEDS = ["accelerate >=0.16.0,<0.32.0"]


def train(resume):
    accelerator, net = Accelerator(gradient_accumulation_steps=3), Net()
    model, optimizer, batches = accelerator.prepare(net, adamw(net), loader(24))
    if resume:
        accelerator.load_state(f"step_{resume}")
        batches = accelerator.skip_first_batches(batches, resume * 3)
    updates = []
    for batch in batches:
        updates.append(train_on(batch, accelerator, model, optimizer))
        if not resume and sum(updates) == 2:
            accelerator.save_state("step_2")
    return updates, model


def run():
    return train(0), train(2)
