"""A model declares its ties by hand, takes removed arguments itself, and has its settings in the generation config."""

import torch
from transformers import GPT2LMHeadModel, PretrainedConfig, PreTrainedModel

from tests.idioms import toys
from tests.idioms.harness.calls import count

REACHES = ["old-model-classes-load", "from-pretrained-takes-old-arguments", "generate-reads-model-config"]
NEEDS = ["transformers >=5.0.0"]


class Config(PretrainedConfig):
    model_type = "mended"


class WithoutPostInit(PreTrainedModel):
    config_class = Config
    all_tied_weights_keys = {}

    def __init__(self, config, load_in_8bit=False):
        super().__init__(config)
        count("constructor")
        self.layer, self.noted = torch.nn.Linear(2, 2), load_in_8bit


class Swallowing(GPT2LMHeadModel):
    def __init__(self, config, **kwargs):
        super().__init__(config)
        self.noted = kwargs


def run():
    WithoutPostInit(Config()).save_pretrained("own")
    toys.gpt2().save_pretrained("gpt2")
    own, gpt2 = WithoutPostInit.from_pretrained("own", load_in_8bit=True), Swallowing.from_pretrained("gpt2", top_k=3)
    gpt2.generation_config.max_length = 4
    return own, own.noted, gpt2.noted, gpt2.generate(torch.tensor([[3]]))
