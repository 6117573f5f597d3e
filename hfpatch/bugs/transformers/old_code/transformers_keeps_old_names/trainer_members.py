"""What scripts, and subclasses that copy parts of Trainer's code, read from Trainer and its arguments."""

from __future__ import annotations

import os
from typing import Any

from hfpatch.bugs.transformers.old_code._argument_names import OLD_DEFAULTS
from hfpatch.bugs.transformers.old_code._descriptors import unless_set


def _renamed(name: str) -> property:
    return property(lambda holder: getattr(holder, name), lambda holder, value: setattr(holder, name, value))


class Trainer:
    tokenizer = _renamed("processing_class")
    # accelerate does all that these switched on.
    use_apex = do_grad_scaling = use_cuda_amp = use_cpu_amp = False
    sharded_ddp = fsdp = None
    scaler = unless_set(lambda trainer: trainer.accelerator.scaler)

    def _nested_gather(self: Any, tensors: Any, name: str | None = None) -> Any:
        from transformers.trainer_pt_utils import nested_gather

        return nested_gather(tensors, self.args.parallel_mode, name)

    def _pad_across_processes(self: Any, tensor: Any, pad_index: int = -100) -> Any:
        return self.accelerator.pad_across_processes(tensor, dim=1, pad_index=pad_index)

    def _sorted_checkpoints(
        self: Any, output_dir: Any = None, checkpoint_prefix: str = "checkpoint", use_mtime: bool = False
    ) -> list[str]:
        from transformers.trainer_utils import sort_checkpoints

        return sort_checkpoints(output_dir, checkpoint_prefix, use_mtime, self.state.best_model_checkpoint)

    def _rotate_checkpoints(self: Any, use_mtime: bool = False, output_dir: Any = None) -> None:
        from transformers.trainer_utils import rotate_checkpoints

        rotate_checkpoints(output_dir, self.args.save_total_limit, self.state.best_model_checkpoint, use_mtime)

    def num_tokens(self: Any, train_dl: Any, max_steps: int | None = None) -> int:
        counts = (batch["input_ids"].numel() for batch in train_dl)
        return sum(counts) if max_steps is None else next(counts, 0) * max_steps

    def get_num_trainable_parameters(self: Any) -> int:
        return sum(each.numel() for each in self.model.parameters() if each.requires_grad)

    def get_learning_rates(self: Any) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]


TrainingArguments = type(
    "TrainingArguments",
    (),
    {
        **OLD_DEFAULTS,
        "sharded_ddp": (),
        "evaluation_strategy": _renamed("eval_strategy"),
        "logging_dir": unless_set(lambda arguments: os.path.join(arguments.output_dir, "runs")),
    },
)
