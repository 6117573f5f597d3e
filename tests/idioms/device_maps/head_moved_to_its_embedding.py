"""The usual workaround for split tied weights: tie first, plan, and put the head where the embedding is."""

import torch
from accelerate import infer_auto_device_map, init_empty_weights, load_checkpoint_and_dispatch

from tests.idioms.toys import gpt2

REACHES = ["device-map-keeps-ties-together", "ties-follow-loaded-weight", "empty-weights-stay-frozen"]
GPUS = 2


def run():
    torch.save(gpt2(n_layer=4).state_dict(), "weights.bin")
    with init_empty_weights():
        model = gpt2(n_layer=4)
    model.tie_weights()
    places = infer_auto_device_map(model, {0: 12_000, 1: 99_000}, no_split_module_classes=["GPT2Block"])
    places["lm_head"] = places["transformer.wte"]
    model = load_checkpoint_and_dispatch(model, "weights.bin", device_map=places).eval()
    return places, model(torch.arange(4)[None].to(0)).logits
