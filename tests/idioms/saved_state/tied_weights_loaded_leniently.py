"""The advice for the tied weight that save_state() leaves out: load_state(strict=False)."""

from accelerate import Accelerator

from tests.idioms.toys import gpt2

REACHES = ["load-state-accepts-tied-weights"]
NEEDS = ["load-state-accepts-tied-weights"]


def run():
    accelerator = Accelerator()
    accelerator.prepare(gpt2())
    accelerator.save_state("state")
    accelerator.free_memory()
    model = accelerator.prepare(gpt2())
    accelerator.load_state("state", strict=False)
    return model, model.lm_head.weight is model.transformer.wte.weight
