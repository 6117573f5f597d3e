"""Arguments that scripts pass whether or not they use the feature."""

import torch
import transformers

from hfpatch.bugs.transformers.old_code._probing import gpt2, saved

EXPECTED = True


def probe() -> bool:
    class Spelled(transformers.GPT2LMHeadModel):
        def __init__(self, config: transformers.GPT2Config) -> None:
            super().__init__(config)

    model, old = gpt2(), {"load_in_8bit": False, "use_auth_token": None}
    if tuple(map(int, transformers.__version__.split(".")[:2])) >= (4, 34):
        old["use_flash_attention_2"] = False
    return torch.equal(Spelled.from_pretrained(saved(model), **old).lm_head.weight, model.lm_head.weight)
