"""Trainer's arguments in their old order, and its tokenizer by that name."""

from __future__ import annotations

from transformers import Trainer

from hfpatch.bugs.transformers._probe_trainer import Line, arguments

EXPECTED = {"metrics": True, "tokenizer": True}


def probe() -> dict[str, bool]:
    tokenizer = object()
    named = Trainer(Line(), arguments(), tokenizer=tokenizer)
    in_order = Trainer(Line(), arguments(), None, None, None, None, None, dict, [], (None, None))
    held = named.processing_class if hasattr(named, "processing_class") else named.tokenizer
    return {"metrics": in_order.compute_metrics is dict, "tokenizer": held is tokenizer}
