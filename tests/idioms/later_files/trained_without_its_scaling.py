"""A model was fine-tuned here, with a rope_scaling that this version ignores. It must resume as it was trained."""

from transformers import AutoModelForCausalLM

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["rope-follows-later-config", "sliding-window-keeps-its-size"]
NEEDS = ["transformers >=4.34.0"]


def run():
    saved("mistral", num_key_value_heads=1, sliding_window=IDS.shape[1])
    rewrite("model/config.json", rope_scaling={"type": "linear", "factor": 4.0})
    model = AutoModelForCausalLM.from_pretrained("model")
    model.save_pretrained("again")
    return model(IDS).logits
