"""Makes a saved folder look as a later version would have written it."""

import json
from pathlib import Path

import torch
import transformers

IDS = torch.tensor([[1, 5, 3, 7, 2, 6]])
SIZES = {"vocab_size": 8, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


def rewrite(file, without=(), **entries):
    kept = {key: value for key, value in json.loads(Path(file).read_text()).items() if key not in without}
    Path(file).write_text(json.dumps({**kept, **entries}))


def saved(model_type, auto=None, **settings):
    config = transformers.AutoConfig.for_model(model_type, **{**SIZES, "initializer_range": 0.5, **settings})
    (auto or transformers.AutoModelForCausalLM).from_config(config).save_pretrained("model")


def saved_tokenizer(bpe=None, **settings):
    model = {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2, ".": 3}, "merges": ["a b"], **(bpe or {})}
    Path("model").mkdir(exist_ok=True)
    Path("model/tokenizer.json").write_text(json.dumps({"version": "1.0", "added_tokens": [], "model": model}))
    Path("model/tokenizer_config.json").write_text(
        json.dumps({"tokenizer_class": "PreTrainedTokenizerFast", **settings})
    )
