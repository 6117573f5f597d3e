"""A tiny GPT-2 on the disk, and a map that offloads its second block."""

from __future__ import annotations

from typing import Any

import torch
from transformers import GPT2Config, GPT2LMHeadModel

from hfpatch.bugs._shared.probing.folders import folder

IDS = torch.tensor([[1, 2, 3]])
BASE_WITH_DISK = {**dict.fromkeys(("wte", "wpe", "drop", "h.0", "ln_f"), "cpu"), "h.1": "disk"}
WITH_DISK = {"lm_head": "cpu", **{f"transformer.{name}": place for name, place in BASE_WITH_DISK.items()}}


def saved_gpt2(**options: Any) -> tuple[GPT2LMHeadModel, str]:
    config = GPT2Config(vocab_size=8, n_positions=4, n_embd=4, n_layer=2, n_head=1, tie_word_embeddings=False)
    model, path = GPT2LMHeadModel(config), folder()
    model.save_pretrained(path, **options)
    return model.eval(), path


def placed(cls: Any, path: str, device_map: dict[str, Any], **options: Any) -> Any:
    return cls.from_pretrained(path, device_map=dict(device_map), offload_folder=folder(), **options)
