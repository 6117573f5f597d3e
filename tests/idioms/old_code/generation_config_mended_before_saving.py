"""Vicuna's users set do_sample=True, or reset the temperature, so that saving works."""

from tests.idioms import toys

REACHES = ["generation-config-is-saved"]
NEEDS = ["transformers >=4.37.0"]


def run():
    model = toys.gpt2()
    model.generation_config.update(temperature=0.9, top_p=0.6, do_sample=True, use_cache=True)
    model.save_pretrained("sampling")
    model.generation_config.do_sample = False
    model.generation_config.temperature = model.generation_config.top_p = 1.0
    model.save_pretrained("cleared")
    return model.generation_config.to_dict()
