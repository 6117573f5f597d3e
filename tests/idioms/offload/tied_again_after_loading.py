"""The checkpoint lacks the tied head, so the script calls tie_weights() after the load, with a map for one device."""

import torch
from accelerate import init_empty_weights, load_checkpoint_in_model

from tests.idioms.toys import gpt2

REACHES = ["ties-follow-loaded-weight", "tied-checkpoint-needs-no-map"]


def run():
    saved = {name: each for name, each in gpt2().state_dict().items() if name != "lm_head.weight"}
    torch.save(saved, "weights.bin")
    with init_empty_weights():
        model = gpt2().eval()
    load_checkpoint_in_model(model, "weights.bin", {"": "cpu"})
    model.tie_weights()
    return model, model(torch.arange(4)[None]).logits
