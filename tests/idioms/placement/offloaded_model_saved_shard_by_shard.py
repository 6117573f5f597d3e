"""An offloaded T5 is saved in shards by the library. A BART cannot be, so it gets the weights of a second copy."""

import os

from transformers import BartConfig, BartForConditionalGeneration

from tests.placement import scenarios

REACHES = ["offloaded-save-finds-each-weight"]
NEEDS = ["offloaded-save-finds-each-weight"]
GPUS = 2


def offloaded(model, folder, **more):
    placed = type(model).from_pretrained(folder, device_map={**scenarios.spread(model, 0, "cpu"), **more})
    placed.config._name_or_path = "model"  # in place of a temporary folder
    return placed


def run():
    offloaded(*scenarios.saved("T5ForConditionalGeneration")).save_pretrained("t5", max_shard_size="20KB")
    names = ("layers", "attention_heads", "ffn_dim")
    sizes = {f"{part}_{name}": 2 for part in ("encoder", "decoder") for name in names}
    bart = BartForConditionalGeneration(BartConfig(vocab_size=8, d_model=4, **sizes))
    bart.save_pretrained("bart")
    offloaded(bart, "bart", final_logits_bias=0).save_pretrained("copy", state_dict=bart.state_dict())
    return sorted(os.listdir("t5"))
