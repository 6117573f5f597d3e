"""The settings of generate() that every model's config had before transformers 5, with their defaults."""

from __future__ import annotations

from typing import Any

OLD_GENERATION_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("temperature", "top_p", "typical_p", "repetition_penalty", "length_penalty"), 1.0),
    **dict.fromkeys(("min_length", "no_repeat_ngram_size", "encoder_no_repeat_ngram_size"), 0),
    **dict.fromkeys(("num_beams", "num_beam_groups", "num_return_sequences"), 1),
    **dict.fromkeys(("do_sample", "early_stopping", "output_scores", "return_dict_in_generate"), False),
    **dict.fromkeys(("bad_words_ids", "forced_bos_token_id", "forced_eos_token_id", "suppress_tokens"), None),
    **dict.fromkeys(("begin_suppress_tokens", "exponential_decay_length_penalty"), None),
    "max_length": 20,
    "top_k": 50,
    "diversity_penalty": 0.0,
    "remove_invalid_values": False,
}
