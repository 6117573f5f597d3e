"""A model in the style of LLaVA 1.5: a subclass of the library's Llama, under the model type "llava"."""

import torch
from torch import nn
from transformers import AutoConfig, AutoModelForCausalLM, LlamaConfig, LlamaForCausalLM, LlamaModel
from transformers.modeling_outputs import CausalLMOutputWithPast


class LlavaConfig(LlamaConfig):
    model_type = "llava"


class LlavaLlamaModel(LlamaModel):
    config_class = LlavaConfig

    def __init__(self, config):
        super().__init__(config)
        self.mm_projector = nn.Linear(3, config.hidden_size)


class LlavaLlamaForCausalLM(LlamaForCausalLM):
    config_class = LlavaConfig

    def __init__(self, config):
        super(LlamaForCausalLM, self).__init__(config)
        self.model = LlavaLlamaModel(config)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        self.post_init()

    def forward(
        self,
        input_ids=None,
        attention_mask=None,
        past_key_values=None,
        inputs_embeds=None,
        labels=None,
        use_cache=None,
        output_attentions=None,
        output_hidden_states=None,
        images=None,
        return_dict=None,
    ):
        inputs_embeds = self.model.embed_tokens(input_ids)
        if images is not None and past_key_values is not None and input_ids.shape[1] == 1:
            attention_mask = torch.ones(len(input_ids), past_key_values[-1][-1].shape[-2] + 1, dtype=torch.long)
        elif images is not None:  # the picture goes before the text
            inputs_embeds = torch.cat([self.model.mm_projector(images), inputs_embeds], dim=1)
            attention_mask = nn.functional.pad(attention_mask, (images.shape[1], 0), value=1)
        outputs = self.model(
            attention_mask=attention_mask,
            past_key_values=past_key_values,
            inputs_embeds=inputs_embeds,
            use_cache=use_cache,
            return_dict=True,
        )
        logits = self.lm_head(outputs[0])[:, -input_ids.shape[1] :]
        loss = None if labels is None else nn.functional.cross_entropy(logits[:, :-1].transpose(1, 2), labels[:, 1:])
        return CausalLMOutputWithPast(loss=loss, logits=logits, past_key_values=outputs.past_key_values)

    def prepare_inputs_for_generation(self, input_ids, past_key_values=None, attention_mask=None, **kwargs):
        return {
            "input_ids": input_ids[:, -1:] if past_key_values else input_ids,
            "past_key_values": past_key_values,
            "use_cache": kwargs.get("use_cache"),
            "attention_mask": attention_mask,
            "images": kwargs.get("images"),
        }


AutoConfig.register("llava", LlavaConfig)
AutoModelForCausalLM.register(LlavaConfig, LlavaLlamaForCausalLM)
