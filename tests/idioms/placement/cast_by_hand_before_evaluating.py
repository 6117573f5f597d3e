"""A split model is cast by hand and evaluated without the option; one on a single GPU uses the option."""

from tests import gpus

REACHES = ["full-eval-keeps-device-map"]
NEEDS = ["trainer", "transformers >=4.30.0", "torch >=2.0.0"]
GPUS = 2


def run():
    split, whole = gpus.gpt2(gpus.SPLIT).bfloat16(), gpus.gpt2({"": 0})
    losses = [
        gpus.trainer_for(model, bf16_full_eval=model is whole, _n_gpu=1).evaluate()["eval_loss"]
        for model in (split, whole)
    ]
    return losses, split, whole
