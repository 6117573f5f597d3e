"""A model in the style of Baichuan and InternLM: a copy of the Llama of spring 2023, with helpers imported from it."""

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from transformers import PretrainedConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutputWithPast, CausalLMOutputWithPast
from transformers.models.llama.modeling_llama import LLAMA_INPUTS_DOCSTRING, _expand_mask, _make_causal_mask
from transformers.onnx import OnnxConfig
from transformers.utils import add_start_docstrings_to_model_forward


class ChuanConfig(PretrainedConfig):
    model_type = "oldchuan"

    def __init__(self, vocab_size=32, hidden_size=16, num_hidden_layers=2, rope_scaling=None, use_cache=True, **kwargs):
        self.vocab_size, self.hidden_size, self.num_hidden_layers = vocab_size, hidden_size, num_hidden_layers
        self.rope_scaling, self.rope_theta, self.use_cache = rope_scaling, 100.0, use_cache
        super().__init__(**kwargs)


class ChuanOnnxConfig(OnnxConfig):
    pass


class Attention(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.W_pack = nn.Linear(config.hidden_size, 3 * config.hidden_size, bias=False)
        self.o_proj = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
        stretch = 1.0 if config.rope_scaling is None else config.rope_scaling["factor"]
        steps = config.rope_theta ** -(torch.arange(0, config.hidden_size, 2) / config.hidden_size) / stretch
        angles = torch.outer(torch.arange(64.0), steps).repeat(1, 2)
        self.register_buffer("cos_cached", angles.cos(), persistent=False)
        self.sin_cached = angles.sin()

    def forward(self, hidden, mask, position_ids, past=None):
        query, key, value = self.W_pack(hidden)[:, None].chunk(3, dim=-1)
        cos, sin = self.cos_cached[position_ids][:, None], self.sin_cached[position_ids][:, None]
        query, key = (x * cos + torch.cat([-x.chunk(2, -1)[1], x.chunk(2, -1)[0]], -1) * sin for x in (query, key))
        if past is not None:
            key, value = torch.cat([past[0], key], dim=2), torch.cat([past[1], value], dim=2)
        weights = (query @ key.transpose(2, 3) + mask).clamp(min=torch.finfo(mask.dtype).min).softmax(-1)
        return hidden + self.o_proj((weights @ value)[:, 0]), (key, value)


class ChuanPreTrainedModel(PreTrainedModel):
    config_class = ChuanConfig
    base_model_prefix = "model"
    supports_gradient_checkpointing = True
    _keys_to_ignore_on_load_unexpected = [r"decoder\.version"]

    def _init_weights(self, module):
        if isinstance(module, (nn.Linear, nn.Embedding)):
            module.weight.data.normal_(std=0.3)

    def _set_gradient_checkpointing(self, module, value=False):
        if isinstance(module, ChuanModel):
            module.gradient_checkpointing = value


class ChuanModel(ChuanPreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size, config.pad_token_id)
        self.layers = nn.ModuleList(Attention(config) for _ in range(config.num_hidden_layers))
        self.gradient_checkpointing = False
        self.post_init()

    def get_input_embeddings(self):
        return self.embed_tokens

    def set_input_embeddings(self, value):
        self.embed_tokens = value

    @add_start_docstrings_to_model_forward(LLAMA_INPUTS_DOCSTRING)
    def forward(self, input_ids, attention_mask=None, position_ids=None, past_key_values=None):
        held = 0 if past_key_values is None else past_key_values[0][0].shape[2]
        if position_ids is None:
            position_ids = torch.arange(held, held + input_ids.shape[1])[None]
        hidden = self.embed_tokens(input_ids)
        mask = _make_causal_mask(input_ids.shape, hidden.dtype, device=hidden.device, past_key_values_length=held)
        mask = mask + _expand_mask(attention_mask, hidden.dtype, tgt_len=input_ids.shape[1])
        presents = ()
        for number, layer in enumerate(self.layers):
            if self.gradient_checkpointing and self.training:
                hidden, _ = checkpoint(layer, hidden, mask, position_ids, use_reentrant=False)
            else:
                past = None if past_key_values is None else past_key_values[number]
                hidden, present = layer(hidden, mask, position_ids, past)
                presents += (present,)
        return BaseModelOutputWithPast(last_hidden_state=hidden, past_key_values=presents or None)


class ChuanForCausalLM(ChuanPreTrainedModel):
    _tied_weights_keys = ["lm_head.weight"]

    def __init__(self, config):
        super().__init__(config)
        self.model = ChuanModel(config)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        self.post_init()

    def get_input_embeddings(self):
        return self.model.embed_tokens

    def get_output_embeddings(self):
        return self.lm_head

    def forward(
        self, input_ids=None, attention_mask=None, position_ids=None, past_key_values=None, labels=None, **kwargs
    ):
        outputs = self.model(input_ids, attention_mask, position_ids, past_key_values)
        logits = self.lm_head(outputs[0])
        loss = None if labels is None else nn.functional.cross_entropy(logits[:, :-1].transpose(1, 2), labels[:, 1:])
        return CausalLMOutputWithPast(loss=loss, logits=logits, past_key_values=outputs.past_key_values)

    def prepare_inputs_for_generation(self, input_ids, past_key_values=None, attention_mask=None, **kwargs):
        if past_key_values:
            input_ids = input_ids[:, -1:]
        position_ids = kwargs.get("position_ids")
        if attention_mask is not None and position_ids is None:
            position_ids = (attention_mask.long().cumsum(-1) - 1).masked_fill(attention_mask == 0, 1)
            position_ids = position_ids[:, -1:] if past_key_values else position_ids
        cache = {"past_key_values": past_key_values, "use_cache": kwargs.get("use_cache")}
        return {"input_ids": input_ids, "position_ids": position_ids, "attention_mask": attention_mask, **cache}

    @staticmethod
    def _reorder_cache(past_key_values, beam_idx):
        return tuple(tuple(each.index_select(0, beam_idx) for each in layer) for layer in past_key_values)
