"""The careful way to a second stage: unwrap the model, free the accelerator, and prepare the bare model anew."""

from accelerate import Accelerator

from tests.idioms.toys import Net, adamw, loader, train_on

REACHES = ["prepare-registers-model-once", "free-memory-takes-objects"]
NEEDS = ["accelerate >=0.20.0"]
RANKS = 2


def run():
    accelerator, model = Accelerator(cpu=True), Net()
    for stage in (1, 2):
        model.body.requires_grad_(stage == 2)
        model, optimizer, batches = accelerator.prepare(model, adamw(model), loader(8))
        for batch in batches:
            train_on(batch, accelerator, model, optimizer)
        accelerator.save_state(f"stage-{stage}")
        model = accelerator.unwrap_model(model)
        accelerator.free_memory()
    return model
