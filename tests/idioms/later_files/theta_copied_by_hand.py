"""A script copies theta from rope_parameters to the key that its transformers reads."""

from transformers import AutoConfig, AutoModelForCausalLM

from tests.idioms.later_files._files import IDS, rewrite, saved

REACHES = ["config-reads-later-rope", "rope-follows-later-config", "later-settings-are-refused"]
CORRECTS = ["config-reads-later-rope"]


def run():
    saved("gpt_neox", rotary_pct=1.0)
    rope = {"rope_type": "default", "rope_theta": 50}
    rewrite("model/config.json", without=["rotary_emb_base"], rope_parameters=rope, transformers_version="5.2.0")
    config = AutoConfig.from_pretrained("model")
    config.rotary_emb_base = config.rope_theta = config.rope_parameters["rope_theta"]
    return AutoModelForCausalLM.from_pretrained("model", config=config)(IDS).logits
