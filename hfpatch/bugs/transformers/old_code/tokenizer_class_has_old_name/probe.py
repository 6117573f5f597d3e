"""A tokenizer's files with the class name of the first LLaMA checkpoints."""

import json
import tempfile
from pathlib import Path

import transformers

EXPECTED = True


def probe() -> bool:
    name = "LLaMATokenizer" if hasattr(transformers, "LlamaConfig") else "PreTrainedTokenizerFast"
    model = {"type": "BPE", "vocab": {"<unk>": 0, "<s>": 1, "</s>": 2, "a": 3}, "merges": []}
    folder = Path(tempfile.mkdtemp())
    (folder / "tokenizer.json").write_text(json.dumps({"version": "1.0", "added_tokens": [], "model": model}))
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": name}))
    return transformers.AutoTokenizer.from_pretrained(str(folder)).convert_tokens_to_ids("a") == 3
