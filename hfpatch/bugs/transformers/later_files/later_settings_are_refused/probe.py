"""Settings that the installed version may not know. It must not run as if they were off."""

import torch
import transformers

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._probing import NEOX, is_refusal, later_config, sampling_is_greedy

EXPECTED = {"right_or_refused": True}


def probe() -> object:
    try:
        return {"right_or_refused": _first_token_sees_the_second() if RELEASE >= (4, 38) else _heals()}
    except ValueError as error:
        if not is_refusal(error):
            raise
        return EXPECTED


def _first_token_sees_the_second() -> bool:
    gemma = {**NEOX, "model_type": "gemma", "num_key_value_heads": 1, "head_dim": 4, "initializer_range": 0.3}
    config = transformers.AutoConfig.from_pretrained(later_config(**gemma, use_bidirectional_attention=True))
    model = transformers.AutoModel.from_config(config).eval()
    one, other = model(torch.tensor([[1, 3], [1, 4]])).last_hidden_state[:, 0]
    return not torch.allclose(one, other, atol=1e-4)


def _heals() -> bool:
    """It cannot, without a tokenizer."""
    sampling_is_greedy(token_healing=True)
    return RELEASE < (4, 26)
