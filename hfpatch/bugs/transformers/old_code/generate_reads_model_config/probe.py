"""A setting of generate() that is put on the model's config, and then saved."""

from __future__ import annotations

import torch

from hfpatch.bugs.transformers.old_code._probing import gpt2, saved

EXPECTED = [[1, 1, 7]] * 2


def probe() -> list[list[int]]:
    model = gpt2()
    model.config.suppress_tokens = [each for each in range(16) if each != 7]
    prompt = {"input_ids": torch.tensor([[1, 1]]), "max_new_tokens": 1, "pad_token_id": 0}
    return [
        model.generate(**prompt)[0].tolist(),
        type(model).from_pretrained(saved(model)).generate(**prompt)[0].tolist(),
    ]
