"""Remote code overrides tie_weights(), here to tie a second head."""

import torch
from transformers import GPT2LMHeadModel

from tests.idioms.harness.calls import count
from tests.idioms.toys import gpt2

REACHES = ["module-sizes-are-exact", "device-map-keeps-ties-together"]
GPUS = 2


class Remote(GPT2LMHeadModel):
    def tie_weights(self):
        count("tie_weights")
        self.lm_head.weight = self.transformer.wte.weight

    def state_dict(self, *args, **kwargs):
        count("state_dict")
        return super().state_dict(*args, **kwargs)


def run():
    gpt2(n_layer=6).save_pretrained("model")
    model = Remote.from_pretrained("model", device_map="auto")
    return model.hf_device_map, model(torch.arange(4)[None].to(0)).logits
