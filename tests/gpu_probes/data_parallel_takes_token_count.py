import math

import torch
import transformers

from tests import gpus
from tests.placement.scenarios import SIZES

EXPECTED = {"rows": 8, "loss is halved": False}


def probe():
    gpus.use_two()
    torch.empty(1, device=1)  # with one GPU there is no DataParallel, and nothing to see
    model, rows = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES["Llama"])), []
    model.lm_head.register_forward_hook(lambda module, inputs, logits: rows.append(len(logits)))
    trainer = gpus.trainer_for(model, max_steps=1)
    trainer.model_accepts_loss_kwargs = hasattr(trainer, "get_batch_samples")
    loss = trainer.train().training_loss / math.log(model.config.vocab_size)  # an untrained model guesses
    assert math.isfinite(loss)
    return {"rows": sum(rows), "loss is halved": loss <= 0.7}
