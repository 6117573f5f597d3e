"""Where gradients are not Trainer's to accumulate."""

from __future__ import annotations

from transformers import trainer as library


def foreign_backend(trainer: library.Trainer) -> str:
    """The name of what keeps the gradients, or counts the batches, on its own. Otherwise nothing."""
    args = trainer.args
    in_use = {
        "DeepSpeed": args.deepspeed or getattr(trainer, "is_deepspeed_enabled", False),
        "FSDP": args.fsdp or getattr(trainer, "is_fsdp_enabled", False),
        "fairscale": getattr(trainer, "sharded_ddp", None),
        "Apex": getattr(trainer, "use_apex", False),
        "LOMO": "lomo" in str(args.optim).lower(),
        "XLA": args.device.type == "xla",
        "SageMaker": library.is_sagemaker_mp_enabled(),
    }
    return next((name for name, used in in_use.items() if used), "")
