from __future__ import annotations

import os
import tempfile
from typing import Any

import peft
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from hfpatch.bugs._shared.probing.hostile import Marker, error_of, write_tar_checkpoint

EXPECTED = {"code ran": False, "reads a tar file": False}


def probe() -> dict[str, bool]:
    if not hasattr(peft.PeftModel, "from_pretrained"):
        return {"code ran": False, "reads a tar file": False}
    folder, marker = tempfile.mkdtemp(), Marker()
    file = os.path.join(folder, "adapter_model.bin")
    peft.LoraConfig(
        task_type="CAUSAL_LM", target_modules=["lm_head"], r=1, lora_alpha=1, lora_dropout=0.0
    ).save_pretrained(folder)

    def load() -> Any:
        config = GPT2Config(vocab_size=8, n_positions=4, n_embd=4, n_layer=1, n_head=1, tie_word_embeddings=False)
        return peft.PeftModel.from_pretrained(GPT2LMHeadModel(config), folder)

    torch.save({}, file)
    load()
    torch.save(marker, file)
    ran = marker.is_left_by(load)
    write_tar_checkpoint(file)
    return {"code ran": ran, "reads a tar file": error_of(load) is None}
