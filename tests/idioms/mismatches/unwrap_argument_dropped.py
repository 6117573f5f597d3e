"""Workarounds for transformers 4.52 on older releases: set ALL_PARALLEL_STYLES, and drop keep_torch_compile."""

import transformers
from accelerate import Accelerator
from transformers import Trainer

from tests.idioms.toys import arguments, gpt2, tokens, trained

REACHES = ["unwrap-takes-keep-torch-compile"]
NEEDS = ["unwrap-takes-keep-torch-compile", "models-work-without-tensor-parallel"]


def run():
    if not transformers.modeling_utils.ALL_PARALLEL_STYLES:
        transformers.modeling_utils.ALL_PARALLEL_STYLES = ["tp", "none", "colwise", "rowwise"]
    unwrap = Accelerator.unwrap_model
    Accelerator.unwrap_model = lambda self, model, keep_torch_compile=True, **rest: unwrap(self, model, **rest)
    trainer = Trainer(gpt2(), arguments(), train_dataset=tokens(4))
    return trained(trainer)
