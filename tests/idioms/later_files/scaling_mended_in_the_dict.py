"""Llama 3.1's rope_scaling was rejected, so a script reads the config as a dict and makes it dynamic."""

from transformers import AutoModelForCausalLM, LlamaConfig

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["config-reads-later-rope"]
NEEDS = ["transformers >=4.31.0,<4.43.0"]


def run():
    saved("llama")
    scaling = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
    rewrite("model/config.json", rope_scaling=scaling, transformers_version="4.43.0")
    entries, _ = LlamaConfig.get_config_dict("model")
    entries["rope_scaling"] = {"type": "dynamic", "factor": entries["rope_scaling"]["factor"]}
    return AutoModelForCausalLM.from_pretrained("model", config=LlamaConfig.from_dict(entries))(IDS).logits
