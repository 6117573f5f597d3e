"""Files as later versions write them."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

LATER = "5.27.1"
NEOX = {
    "model_type": "gpt_neox",
    "vocab_size": 8,
    "hidden_size": 16,
    "intermediate_size": 4,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "max_position_embeddings": 64,
}
GPT2 = {"vocab_size": 32, "n_positions": 16, "n_embd": 4, "n_layer": 1, "n_head": 1, "bos_token_id": None}


def folder_with(**files: Any) -> str:
    """Each keyword names a JSON file."""
    folder = tempfile.mkdtemp()
    for name, entries in files.items():
        Path(folder, f"{name}.json").write_text(json.dumps(entries))
    return folder


def later_config(**entries: Any) -> str:
    return folder_with(config={**entries, "transformers_version": LATER})


def rewrite(folder: str, name: str, **entries: Any) -> None:
    file = Path(folder, f"{name}.json")
    file.write_text(json.dumps({**(json.loads(file.read_text()) if file.exists() else {}), **entries}))


def clip_text(**settings: Any) -> Any:
    from transformers import CLIPTextConfig, CLIPTextModel

    sizes = {key: value for key, value in NEOX.items() if key != "model_type"}
    return CLIPTextModel(CLIPTextConfig(**sizes, bos_token_id=0, **{"eos_token_id": 2, **settings})).eval()


def save_as_later(model: Any, folder: str, dropped: str = "text_model.") -> None:
    """With a part of each name left out."""
    import torch

    weights = {name.replace(dropped, ""): each for name, each in model.state_dict().items()}
    torch.save(weights, Path(folder, "pytorch_model.bin"))
    model.config.save_pretrained(folder)
    rewrite(folder, "config", architectures=[type(model).__name__], transformers_version=LATER)


def is_refusal(error: Exception) -> bool:
    return "cannot honour" in str(error)


def later_tokenizer(model: dict[str, Any] | None = None, **settings: Any) -> str:
    """It knows a, b, c, ab and <s>."""
    vocab = {"a": 0, "b": 1, "c": 2, "ab": 3, "<s>": 4}
    start = {"id": 4, "content": "<s>", "special": True}
    start.update(dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False))
    bpe = {"type": "BPE", "vocab": vocab, "merges": ["a b"], **(model or {})}
    return folder_with(
        tokenizer={"version": "1.0", "added_tokens": [start], "model": bpe},
        tokenizer_config={"tokenizer_class": "PreTrainedTokenizerFast", **settings},
    )


def sampling_is_greedy(**settings: Any) -> bool:
    """Whether settings in generation_config.json leave a small GPT-2 only its likeliest token."""
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.manual_seed(0)
    folder, model = tempfile.mkdtemp(), GPT2LMHeadModel(GPT2Config(**GPT2, eos_token_id=None)).eval()
    if not hasattr(model, "generation_config"):  # before 4.26, no such file is read at all
        return True
    prompt = {"input_ids": torch.tensor([[1]]), "max_new_tokens": 6, "pad_token_id": 0}
    model.save_pretrained(folder)
    rewrite(
        folder, "generation_config", **settings, do_sample=True, _from_model_config=False, transformers_version=LATER
    )
    return torch.equal(GPT2LMHeadModel.from_pretrained(folder).generate(**prompt), model.generate(**prompt))
