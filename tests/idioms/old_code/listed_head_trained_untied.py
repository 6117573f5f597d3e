"""A class still lists its tied weights. Its config asks for no tie, so version 5 trains a head of its own."""

from torch import nn
from transformers import PretrainedConfig, PreTrainedModel

REACHES = ["old-model-classes-load"]
NEEDS = ["transformers >=5.0.0"]


class Listed(PreTrainedModel):
    _tied_weights_keys = ["lm_head.weight"]

    def __init__(self, config):
        super().__init__(config)
        self.embed, self.lm_head = nn.Embedding(9, 4), nn.Linear(4, 9, bias=False)
        self.post_init()

    def get_input_embeddings(self):
        return self.embed

    def get_output_embeddings(self):
        return self.lm_head


def run():
    model = Listed(PretrainedConfig())
    return model, len(list(model.parameters()))
