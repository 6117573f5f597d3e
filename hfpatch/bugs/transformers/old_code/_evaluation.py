"""What an honoured old argument must not do to a Trainer's evaluation."""

from __future__ import annotations

from typing import Any

from transformers.trainer_utils import IntervalStrategy

from hfpatch.patching.handle import Call

UNASKED = "_unasked_evaluation"  # on the arguments: the eval_strategy that hfpatch has set, and `do_eval` before it
_PAUSED = "_evaluation_is_paused"


def evaluate_in_order(call: Call) -> Any:
    """What replaced `group_by_length` also shuffles the rows that predict() returns."""
    arguments = call.self.args
    if getattr(arguments, "train_sampling_strategy", None) != "group_by_length":
        return call.proceed()
    arguments.train_sampling_strategy = "sequential"
    try:
        return call.proceed()
    finally:
        arguments.train_sampling_strategy = "group_by_length"


def evaluate_only_with(dataset: Any, arguments: Any) -> None:
    """Trainer would refuse to start without an eval_dataset. Another one may share the arguments, and have one."""
    if not hasattr(arguments, UNASKED):
        return
    fields, (strategy, did_evaluate) = vars(arguments), getattr(arguments, UNASKED)
    if fields.pop(_PAUSED, False) and arguments.eval_strategy is IntervalStrategy.NO:  # a script would write "no"
        fields.update(eval_strategy=IntervalStrategy(strategy), do_eval=True)
    if dataset is None and arguments.eval_strategy == strategy:
        fields.update({_PAUSED: True}, eval_strategy=IntervalStrategy.NO, do_eval=did_evaluate)


def train_with_its_evaluation(call: Call) -> Any:
    arguments = call.self.args
    evaluate_only_with(call.self.eval_dataset, arguments)
    if (
        hasattr(arguments, _PAUSED)
        and arguments.load_best_model_at_end
        and arguments.save_strategy in ("steps", "epoch")
    ):
        raise ValueError("load_best_model_at_end needs evaluations, and this Trainer has no eval_dataset.")
    return call.proceed()
