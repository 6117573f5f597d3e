"""What an honoured old argument must not do to a Trainer's evaluation."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

from transformers.trainer_utils import IntervalStrategy

from hfpatch.patching.handle import Call

UNASKED = "_unasked_evaluation"  # on the arguments: the eval_strategy that hfpatch has set, and `do_eval` before it


def evaluate_in_order(call: Call) -> Any:
    """What replaced `group_by_length` also shuffles the rows that predict() returns."""
    if getattr(call.self.args, "train_sampling_strategy", None) != "group_by_length":
        return call.proceed()
    with _set_for_now(call.self.args, "train_sampling_strategy", "sequential"):
        return call.proceed()


def construct_without_evaluation(call: Call) -> None:
    """Trainer would refuse to start without an eval_dataset. Another one may share the arguments, and have one."""
    arguments = call.get("args")
    if call.get("eval_dataset") is not None or not _is_unasked(arguments):
        return call.proceed()
    arguments.do_eval = getattr(arguments, UNASKED)[1]
    with _set_for_now(arguments, "eval_strategy", IntervalStrategy.NO):
        return call.proceed()


def train_without_evaluation(call: Call) -> Any:
    arguments = call.self.args
    if call.self.eval_dataset is not None or not _is_unasked(arguments):
        return call.proceed()
    if arguments.load_best_model_at_end and arguments.save_strategy in ("steps", "epoch"):
        raise ValueError("load_best_model_at_end needs evaluations, and this Trainer has no eval_dataset.")
    with _set_for_now(arguments, "eval_strategy", IntervalStrategy.NO):
        return call.proceed()


def _is_unasked(arguments: Any) -> bool:
    return hasattr(arguments, UNASKED) and arguments.eval_strategy == getattr(arguments, UNASKED)[0]


@contextlib.contextmanager
def _set_for_now(arguments: Any, name: str, value: object) -> Iterator[None]:
    before = getattr(arguments, name)
    setattr(arguments, name, value)
    try:
        yield
    finally:
        if getattr(arguments, name) is value:  # or a callback has set it since
            setattr(arguments, name, before)
