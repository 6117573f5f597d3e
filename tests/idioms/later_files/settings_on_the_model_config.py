"""The script sets its generation settings on model.config, as was usual. The model was saved by a later version."""

from transformers import AutoModelForCausalLM

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["generate-reads-later-settings"]
NEEDS = ["transformers >=4.26.0"]


def run():
    saved("gpt2", bos_token_id=1, eos_token_id=0)
    rewrite("model/generation_config.json", use_cache=True, transformers_version="5.2.0")
    model = AutoModelForCausalLM.from_pretrained("model")
    model.config.max_length, model.config.pad_token_id, model.config.no_repeat_ngram_size = 10, 0, 2
    return model.generate(IDS)
