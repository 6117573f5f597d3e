"""Small models and tokenizers, in folders that have something beside them."""

from __future__ import annotations

import importlib
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator
from unittest import mock

import transformers

GPT2 = {"vocab_size": 8, "n_positions": 4, "n_embd": 4, "n_layer": 1, "n_head": 1, "bos_token_id": 0, "eos_token_id": 0}


def model_folder(**files: Any) -> Path:
    """Each keyword names a JSON file. The folder's parent is temporary too."""
    folder = Path(tempfile.mkdtemp(), "model")
    folder.mkdir()
    for name, entries in files.items():
        (folder / f"{name}.json").write_text(json.dumps(entries))
    return folder


def saved_gpt2() -> Path:
    folder = model_folder()
    transformers.GPT2LMHeadModel(transformers.GPT2Config(**GPT2)).save_pretrained(folder)
    return folder


def edit_config(folder: Path, **entries: Any) -> None:
    file = folder / "config.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), **entries}))


def vocabulary(word: str) -> dict[str, Any]:
    """A tokenizer.json."""
    return {"version": "1.0", "added_tokens": [], "model": {"type": "BPE", "vocab": {word: 0}, "merges": []}}


def tokenizer(**settings: Any) -> Any:
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **settings}
    folder = model_folder(tokenizer=vocabulary("a"), tokenizer_config=config)
    return transformers.PreTrainedTokenizerFast.from_pretrained(str(folder))


def defined(module: str, name: str) -> Any:
    """None where this version has no such thing, or it needs a package that is not installed."""
    try:
        return getattr(importlib.import_module(f"transformers.{module}"), name, None)
    except ModuleNotFoundError:
        return None


def marking(marker: Path) -> str:
    """Python source that only leaves a marker."""
    return f"open({str(marker)!r}, 'w').close()\n"


@contextmanager
def own_module_cache() -> Iterator[Path]:
    """transformers copies a model's code to a folder in the user's home, where a probe must leave nothing."""
    folder = tempfile.mkdtemp()
    with mock.patch.object(importlib.import_module("transformers.dynamic_module_utils"), "HF_MODULES_CACHE", folder):
        yield Path(folder)
