"""greedy_search() and sample(): decoding with the caller's own processors, and nothing else."""

from __future__ import annotations

import inspect
from typing import Any

import torch
from transformers import MaxLengthCriteria
from transformers.generation.utils import GenerateDecoderOnlyOutput, GenerateEncoderDecoderOutput

_UNSUPPORTED = ("output_attentions", "output_hidden_states", "output_logits", "synced_gpus")


def as_ids(ids: Any, device: Any) -> torch.Tensor | None:
    return None if ids is None else torch.as_tensor(ids, dtype=torch.long, device=device).flatten()


def greedy_search(
    self: Any, input_ids: torch.Tensor, logits_processor: Any = None, stopping_criteria: Any = None, **options: Any
) -> Any:
    return _decode(self, input_ids, [*(logits_processor or ())], stopping_criteria, False, **options)


def sample(
    self: Any,
    input_ids: torch.Tensor,
    logits_processor: Any = None,
    stopping_criteria: Any = None,
    logits_warper: Any = None,
    **options: Any,
) -> Any:
    processors = [*(logits_processor or ()), *(logits_warper or ())]
    return _decode(self, input_ids, processors, stopping_criteria, True, **options)


def _decode(
    model: Any,
    tokens: torch.Tensor,
    processors: list[Any],
    stopping_criteria: Any,
    samples: bool,
    /,
    max_length: int | None = None,
    pad_token_id: Any = None,
    eos_token_id: Any = None,
    output_scores: bool | None = None,
    return_dict_in_generate: bool | None = None,
    streamer: Any = None,
    **inputs: Any,
) -> Any:
    if refused := [name for name in _UNSUPPORTED if inputs.pop(name, None)]:
        raise TypeError(f"hfpatch: greedy_search() and sample() are back without {refused[0]}. Use generate().")
    config = model.generation_config
    criteria = [*(stopping_criteria or ()), *([MaxLengthCriteria(max_length)] if max_length else [])]
    ends = as_ids(config.eos_token_id if eos_token_id is None else eos_token_id, tokens.device)
    padding = config.pad_token_id if pad_token_id is None else pad_token_id
    if ends is not None and padding is None:
        raise ValueError("with an eos_token_id, a pad_token_id is needed too")
    step, scores = _Steps(model, inputs), []
    running = torch.ones(len(tokens), dtype=torch.bool, device=tokens.device)
    while running.any():
        logits = step(tokens)
        for processor in processors:
            logits = processor(tokens, logits)
        scores += [logits] * bool(output_scores)
        chosen = torch.multinomial(logits.softmax(-1), 1)[:, 0] if samples else logits.argmax(-1)
        if ends is not None:
            chosen = chosen.masked_fill(~running, padding)
            running &= ~torch.isin(chosen, ends)
        tokens = torch.cat([tokens, chosen[:, None]], dim=1)
        if streamer is not None:
            streamer.put(chosen.cpu())
        if any(torch.as_tensor(stop(tokens, tuple(scores) or None)).all() for stop in criteria):
            break
    if streamer is not None:
        streamer.end()
    if not return_dict_in_generate:
        return tokens
    output = GenerateEncoderDecoderOutput if model.config.is_encoder_decoder else GenerateDecoderOnlyOutput
    return output(sequences=tokens, scores=tuple(scores) or None)


class _Steps:
    """Gives the logits of each next token. Every version understands a call with all tokens and no cache."""

    def __init__(self, model: Any, inputs: dict[str, Any]) -> None:
        if any(inputs.get(name) is not None for name in ("past_key_values", "inputs_embeds")):
            raise TypeError("hfpatch: greedy_search() and sample() are back for token ids only. Use generate().")
        self._model, self._inputs = model, {**inputs, "use_cache": False}
        self._takes_positions = "position_ids" in inspect.signature(model.forward).parameters

    def __call__(self, tokens: torch.Tensor) -> torch.Tensor:
        model, inputs = self._model, self._inputs
        name = "decoder_attention_mask" if model.config.is_encoder_decoder else "attention_mask"
        if (mask := inputs.get(name)) is not None:
            inputs[name] = torch.nn.functional.pad(mask, (0, tokens.shape[1] - mask.shape[1]), value=1)
        more = {}
        if mask is not None and name == "attention_mask" and self._takes_positions:
            more["position_ids"] = (inputs[name].long().cumsum(-1) - 1).clamp(min=0)
        if hasattr(model, "_get_initial_cache_position"):
            more["cache_position"] = torch.arange(tokens.shape[1], device=tokens.device)
        prepared = model.prepare_inputs_for_generation(tokens, **{**inputs, **more})
        return model(**prepared, return_dict=True).logits[:, -1]
