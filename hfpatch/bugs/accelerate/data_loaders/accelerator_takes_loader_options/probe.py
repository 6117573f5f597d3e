from __future__ import annotations

from transformers import TrainingArguments

from hfpatch.bugs._shared.probing.smallest_run import line_trainer

EXPECTED = {"honoured": True, "steps": 4}


def probe() -> dict[str, object]:
    # Each version of transformers spells the option in its own way, and the oldest have none.
    if hasattr(TrainingArguments, "accelerator_config"):
        settings: dict[str, object] = {"accelerator_config": {"dispatch_batches": True}}
    else:
        settings = {"dispatch_batches": True} if hasattr(TrainingArguments, "dispatch_batches") else {}
    trainer = line_trainer(**settings)
    dispatched = type(trainer.get_train_dataloader()).__name__ == "DataLoaderDispatcher"
    return {"honoured": dispatched == bool(settings), "steps": trainer.train().global_step}
