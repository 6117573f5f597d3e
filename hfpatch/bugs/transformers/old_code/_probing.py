"""Models and tokenizers as code of 2023 defines them."""

from __future__ import annotations

import inspect
import tempfile
from typing import Any

import torch
import transformers
from transformers.modeling_outputs import CausalLMOutputWithPast

GPT2 = {"vocab_size": 16, "n_positions": 16, "n_embd": 4, "n_layer": 1, "n_head": 1}


def gpt2(cls: Any = None) -> Any:
    torch.manual_seed(0)
    config = transformers.GPT2Config(**GPT2, bos_token_id=None, eos_token_id=None)
    return (cls or transformers.GPT2LMHeadModel)(config).eval()


def saved(model: Any) -> str:
    folder = tempfile.mkdtemp()
    model.save_pretrained(folder)
    return folder


def on_cpu() -> dict[str, Any]:
    takes_use_cpu = "use_cpu" in inspect.signature(transformers.TrainingArguments).parameters
    return {"output_dir": tempfile.mkdtemp(), "report_to": [], "use_cpu" if takes_use_cpu else "no_cuda": True}


class SumConfig(transformers.PretrainedConfig):
    model_type = "hfpatch-sum"


class SumModel(transformers.PreTrainedModel):
    """Predicts the sum of all tokens so far, which it keeps in a cache of tuples."""

    config_class = SumConfig
    supports_gradient_checkpointing = True

    def __init__(self, config: SumConfig) -> None:
        super().__init__(config)
        self.gain = torch.nn.Parameter(torch.ones(1))

    def enable_input_require_grads(self) -> None:
        """It has no embeddings."""

    def _init_weights(self, module: Any) -> None:
        """Its one weight starts at one."""

    def forward(self, input_ids: Any, past_key_values: Any = None, attention_mask: Any = None, **unused: Any) -> Any:
        sums = input_ids.cumsum(1) + (past_key_values[0][0][:, :, -1, 0] if past_key_values else 0)
        logits = torch.nn.functional.one_hot(sums % 16, 16) * self.gain
        return CausalLMOutputWithPast(logits=logits, past_key_values=((sums[:, None, :, None],) * 2,))

    def prepare_inputs_for_generation(self, input_ids: Any, past_key_values: Any = None, **more: Any) -> Any:
        past = more.get("past") if past_key_values is None else past_key_values
        return {"input_ids": input_ids if past is None else input_ids[:, -1:], "past_key_values": past}
