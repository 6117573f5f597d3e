"""A chat model's file has stop strings and min_p. The script trains it, and decodes greedily with its own config."""

from transformers import AutoModelForCausalLM, GenerationConfig

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["generate-reads-later-settings", "later-settings-are-refused"]
NEEDS = ["transformers >=4.26.0,<4.41.0"]


def run():
    saved("gpt2", bos_token_id=1, eos_token_id=0)
    rewrite("model/generation_config.json", stop_strings=["."], min_p=0.5, transformers_version="4.50.0")
    model = AutoModelForCausalLM.from_pretrained("model")
    own = GenerationConfig(max_new_tokens=3, pad_token_id=0, do_sample=True)
    return model(IDS, labels=IDS).loss, model.generate(IDS, generation_config=own)
