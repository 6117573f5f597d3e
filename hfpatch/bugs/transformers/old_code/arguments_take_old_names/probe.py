"""Old keywords, given to a dataclass that extends TrainingArguments."""

from __future__ import annotations

import dataclasses
from typing import Any

from transformers import TrainingArguments

from hfpatch.bugs.transformers.old_code._probing import on_cpu

EXPECTED = {"evaluates": True, "warmup steps": 3}


def probe() -> dict[str, object]:
    @dataclasses.dataclass
    class Extended(TrainingArguments):
        model_max_length: int = 512

    old: dict[str, Any] = {"xpu_backend": None, "evaluation_strategy": "epoch", "warmup_ratio": 0.03}
    arguments = Extended(**on_cpu(), **old)
    return {"evaluates": arguments.do_eval, "warmup steps": arguments.get_warmup_steps(100)}
