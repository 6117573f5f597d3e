"""A model in the style of ChatGLM2: a cache with the sequence first, its own bookkeeping, and a streaming loop."""

import copy

import torch
from torch import nn
from transformers import PretrainedConfig
from transformers.generation.utils import LogitsProcessorList, StoppingCriteriaList
from transformers.modeling_outputs import CausalLMOutputWithPast
from transformers.modeling_utils import PreTrainedModel


class GlmConfig(PretrainedConfig):
    model_type = "oldglm"

    def __init__(self, num_layers=2, padded_vocab_size=32, hidden_size=16, seq_length=64, **kwargs):
        self.num_layers, self.vocab_size, self.padded_vocab_size = num_layers, padded_vocab_size, padded_vocab_size
        self.hidden_size, self.seq_length = hidden_size, seq_length
        super().__init__(**kwargs)


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.query_key_value, self.dense = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, hidden, visible, past):
        query, key, value = self.query_key_value(hidden).chunk(3, dim=-1)
        if past is not None:
            key, value = torch.cat([past[0][:, :, 0], key]), torch.cat([past[1][:, :, 0], value])
        scores = torch.einsum("qbd,kbd->bqk", query, key).masked_fill(~visible, -1e9)
        mixed = torch.einsum("bqk,kbd->qbd", scores.softmax(-1), value)
        return hidden + self.dense(mixed).tanh(), (key[:, :, None], value[:, :, None])


class GlmForConditionalGeneration(PreTrainedModel):
    config_class = GlmConfig
    supports_gradient_checkpointing = True
    _no_split_modules = ["Block"]

    def __init__(self, config, empty_init=True):
        super().__init__(config)
        self.max_sequence_length = config.max_length
        self.embedding = nn.Embedding(config.vocab_size, config.hidden_size)
        self.layers = nn.ModuleList(Block(config.hidden_size) for _ in range(config.num_layers))
        self.output_layer = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        self.register_buffer("frequencies", 0.5 ** torch.arange(config.hidden_size), persistent=False)
        self.gradient_checkpointing = False

    def _init_weights(self, module):
        return

    def get_input_embeddings(self):
        return self.embedding

    def _set_gradient_checkpointing(self, module, value=False):
        if module is self:
            module.gradient_checkpointing = value

    def forward(
        self,
        input_ids=None,
        position_ids=None,
        attention_mask=None,
        past_key_values=None,
        labels=None,
        use_cache=None,
        output_attentions=None,
        output_hidden_states=None,
        return_dict=None,
        return_last_logit=False,
    ):
        length = input_ids.shape[1]
        held = past_key_values[0][0].shape[0] if past_key_values else 0
        positions = torch.arange(length)[None] if position_ids is None else position_ids
        hidden = (self.embedding(input_ids) + (positions[..., None] * self.frequencies).sin()).transpose(0, 1)
        visible = torch.ones(length, held + length).tril(held).bool() & attention_mask.bool()[:, None]
        presents = ()
        for layer, past in zip(self.layers, past_key_values or [None] * len(self.layers)):
            hidden, present = layer(hidden, visible, past)
            presents += (present,)
        logits = self.output_layer(hidden[-1:] if return_last_logit else hidden).transpose(0, 1)
        loss = None if labels is None else nn.functional.cross_entropy(logits[:, :-1].transpose(1, 2), labels[:, 1:])
        return CausalLMOutputWithPast(loss=loss, logits=logits, past_key_values=presents)

    def _update_model_kwargs_for_generation(
        self, outputs, model_kwargs, is_encoder_decoder=False, standardize_cache_format=False
    ):
        model_kwargs["past_key_values"] = self._extract_past_from_model_output(
            outputs, standardize_cache_format=standardize_cache_format
        )
        if "attention_mask" in model_kwargs:
            model_kwargs["attention_mask"] = nn.functional.pad(model_kwargs["attention_mask"], (0, 1), value=1)
        if "position_ids" in model_kwargs:
            positions = model_kwargs["position_ids"]
            model_kwargs["position_ids"] = torch.cat([positions, positions[..., -1:] + 1], dim=-1)
        model_kwargs["is_first_forward"] = False
        return model_kwargs

    def prepare_inputs_for_generation(
        self, input_ids, past_key_values=None, attention_mask=None, position_ids=None, is_first_forward=True, **kwargs
    ):
        if position_ids is None:
            position_ids = (attention_mask.cumsum(-1) - 1).clamp(min=0)
        if not is_first_forward and past_key_values is not None:
            position_ids, input_ids = position_ids[..., -1:], input_ids[:, -1:]
        return {
            "input_ids": input_ids,
            "past_key_values": past_key_values,
            "position_ids": position_ids,
            "attention_mask": attention_mask,
            "return_last_logit": True,
        }

    @staticmethod
    def _reorder_cache(past, beam_idx):
        return tuple(tuple(each.index_select(1, beam_idx) for each in layer) for layer in past)

    @torch.no_grad()
    def stream_generate(self, input_ids, **kwargs):
        config = copy.deepcopy(self.generation_config)
        model_kwargs = config.update(**kwargs)
        processors = self._get_logits_processor(
            generation_config=config,
            input_ids_seq_length=input_ids.shape[1],
            encoder_input_ids=input_ids,
            prefix_allowed_tokens_fn=None,
            logits_processor=LogitsProcessorList(),
        )
        criteria = self._get_stopping_criteria(generation_config=config, stopping_criteria=StoppingCriteriaList())
        warpers = self._get_logits_warper(config)
        while not criteria(input_ids, None):
            outputs = self(**self.prepare_inputs_for_generation(input_ids, **model_kwargs), return_dict=True)
            probabilities = warpers(input_ids, processors(input_ids, outputs.logits[:, -1])).softmax(-1)
            input_ids = torch.cat([input_ids, probabilities.argmax(-1, keepdim=True)], dim=-1)
            model_kwargs = self._update_model_kwargs_for_generation(outputs, model_kwargs, is_encoder_decoder=False)
            yield input_ids, probabilities
