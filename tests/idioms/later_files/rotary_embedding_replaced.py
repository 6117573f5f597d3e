"""A project brings its own llama3 scaling, in a class that it puts in the place of transformers' own."""

from transformers import AutoModelForCausalLM
from transformers.models.llama import modeling_llama

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["rope-follows-later-config", "config-reads-later-rope"]
NEEDS = ["transformers >=4.31.0,<4.43.0"]


class OwnRotaryEmbedding(modeling_llama.LlamaRotaryEmbedding):
    def __init__(self, dim, **options):
        super().__init__(dim, **{**options, "base": 77})


def run():
    saved("llama")
    scaling = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    rewrite("model/config.json", rope_scaling=scaling, transformers_version="4.43.0")
    modeling_llama.LlamaConfig._rope_scaling_validation = lambda config: None
    modeling_llama.LlamaAttention._init_rope = lambda self: setattr(
        self, "rotary_emb", OwnRotaryEmbedding(self.head_dim)
    )
    model = AutoModelForCausalLM.from_pretrained("model")
    return model.config.rope_scaling, model(IDS).logits
