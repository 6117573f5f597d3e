"""A small language model with a trained adapter."""

from __future__ import annotations

from typing import Any

import peft
import torch
from transformers import OPTConfig, OPTForCausalLM

from hfpatch.bugs._shared.probing.folders import folder

_SIZES = {"vocab_size": 8, "hidden_size": 8, "word_embed_proj_dim": 8, "ffn_dim": 8, "num_attention_heads": 2}


class Tuned:
    def __init__(self, is_tied: bool = False, **settings: Any) -> None:
        torch.manual_seed(0)
        config = OPTConfig(**_SIZES, num_hidden_layers=1, max_position_embeddings=4, tie_word_embeddings=is_tied)
        self.base_folder = folder()
        OPTForCausalLM(config).save_pretrained(self.base_folder)
        settings = {"r": 2, "lora_alpha": 4, "lora_dropout": 0.0, "target_modules": ["q_proj", "v_proj"], **settings}
        self.model = peft.get_peft_model(self.base(), peft.LoraConfig(task_type="CAUSAL_LM", **settings)).eval()
        for each in self.model.parameters():
            if each.requires_grad:
                each.data += 0.2 * torch.randn(each.shape)
        self._expected = _logits(self.model)

    def base(self, **options: Any) -> Any:
        return OPTForCausalLM.from_pretrained(self.base_folder, **options)

    def loaded(self, base: Any = None, **options: Any) -> Any:
        self.model.save_pretrained(saved := folder())
        return peft.PeftModel.from_pretrained(base or self.base(), saved, **options).eval()

    def is_same(self, model: Any) -> bool:
        return torch.allclose(_logits(model), self._expected, atol=1e-5)


def _logits(model: Any) -> torch.Tensor:
    return model(input_ids=torch.tensor([[2, 3, 4]])).logits
