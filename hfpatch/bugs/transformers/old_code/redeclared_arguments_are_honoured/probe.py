"""A subclass gives two removed fields other defaults."""

from __future__ import annotations

import dataclasses

from transformers import TrainingArguments

from hfpatch.bugs.transformers.old_code._probing import on_cpu

EXPECTED = {"evaluates": True, "warmup steps": 3}


def probe() -> dict[str, object]:
    @dataclasses.dataclass
    class Recipe(TrainingArguments):
        evaluation_strategy: str = "epoch"
        warmup_ratio: float = 0.03

    arguments = Recipe(**on_cpu())
    strategy = getattr(arguments, "eval_strategy", arguments.evaluation_strategy)
    return {"evaluates": strategy == "epoch", "warmup steps": arguments.get_warmup_steps(100)}
