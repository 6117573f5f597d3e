"""A script sends the labels after the logits itself, and computes a second loss outside the model."""

import torch

from tests.placement import scenarios

REACHES = ["split-model-aligns-devices"]
GPUS = 2


def run():
    model, folder = scenarios.saved("GPT2LMHeadModel")
    model = type(model).from_pretrained(folder, device_map=scenarios.spread(model, 0, 1)).train()
    ids, losses = scenarios.IDS.to(0), []
    for _ in range(2):
        output = model(ids, labels=ids.to(model.lm_head.weight.device))
        losses += [output.loss, torch.nn.functional.cross_entropy(output.logits[0].cpu(), ids[0].cpu())]
        output.loss.backward()
    return losses, model.transformer.ln_f.weight.grad, model.eval().generate(ids, max_new_tokens=2, pad_token_id=0)
