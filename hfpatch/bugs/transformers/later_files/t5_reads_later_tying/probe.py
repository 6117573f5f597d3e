"""Loads a T5 v1.1 whose config is as transformers 5 writes it."""

import tempfile
from pathlib import Path

import torch
from transformers import T5Config, T5ForConditionalGeneration

from hfpatch.bugs.transformers.later_files._probing import LATER, rewrite

EXPECTED = {"same_logits": True}


def probe() -> object:
    sizes = {"vocab_size": 8, "d_model": 4, "d_kv": 4, "d_ff": 4, "num_layers": 1, "num_heads": 1}
    folder, model = tempfile.mkdtemp(), T5ForConditionalGeneration(T5Config(**sizes, tie_word_embeddings=False)).eval()
    model.config.scale_decoder_outputs = False  # 5.0 does not derive that
    model.lm_head.weight = torch.nn.Parameter(torch.randn(8, 4))
    model.save_pretrained(folder)
    weights = Path(folder, "model.safetensors")
    if weights.exists():  # 5.0 leaves the head out
        from safetensors.torch import save_file

        save_file({name: each.clone() for name, each in model.state_dict().items()}, weights, {"format": "pt"})
    rewrite(folder, "config", tie_word_embeddings=True, scale_decoder_outputs=False, transformers_version=LATER)
    ids = {"input_ids": torch.tensor([[1, 2]]), "decoder_input_ids": torch.tensor([[0]])}
    loaded = T5ForConditionalGeneration.from_pretrained(folder)
    return {"same_logits": torch.allclose(loaded(**ids).logits, model(**ids).logits, atol=1e-5)}
