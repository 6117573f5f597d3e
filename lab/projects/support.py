"""What the jobs share. It imports no library."""

from __future__ import annotations

import json
import math
import os
from typing import Any

from lab.projects.models import TEXTS

MODELS = os.environ.get("LAB_MODELS", "")
LLAMA, GPT2, BERT = (os.path.join(MODELS, name) for name in ("llama", "gpt2", "bert"))
DATA = "data.jsonl"  # beside the job, since an old datasets sees nothing below a hidden folder
BRIEFLY: dict[str, Any] = {"output_dir": "out", "max_steps": 2, "per_device_train_batch_size": 2, "save_steps": 2}


def encode(tokenizer: Any, text: str) -> dict[str, list[int]]:
    tokens = tokenizer(text)["input_ids"][:8]
    return {"input_ids": tokens, "labels": tokens}


def examples(tokenizer: Any) -> list[dict[str, list[int]]]:
    return [encode(tokenizer, text) for text in TEXTS]


def finish(loss: Any) -> None:
    if not math.isfinite(float(loss)) or not float(loss):
        raise ValueError(f"the loss is {float(loss)}")
    print(json.dumps({"loss": round(float(loss), 4)}))
