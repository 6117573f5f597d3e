"""What an honoured old argument must not do to a Trainer's evaluation."""

from __future__ import annotations

from typing import Any

from transformers.trainer_utils import IntervalStrategy

from hfpatch.patching.handle import Call, Patch

UNASKED = "_unasked_evaluation"  # on the arguments: the eval_strategy that hfpatch has set
_NEEDED = "_evaluation_is_needed"  # without it the library would have refused the arguments
_PAUSED = "_paused_evaluation"  # the eval_strategy that is put back for a Trainer with a dataset
_training: list[Any] = []  # the Trainers that are inside train(), the innermost last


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


def check_unasked_evaluation(post_init: Call) -> Any:
    """It must not switch `do_eval` on, by which a script decides to look for a dataset, or to call evaluate()."""
    arguments = post_init.self
    if not hasattr(arguments, UNASKED):
        return post_init.proceed()
    loads_the_best = arguments.load_best_model_at_end and arguments.save_strategy != "best"
    if loads_the_best and arguments.save_strategy == "no":  # the library wants the two strategies to be the same
        delattr(arguments, UNASKED)
        vars(arguments).pop(_PAUSED, None)
        arguments.eval_strategy = "no"
        return post_init.proceed()
    if loads_the_best or arguments.lr_scheduler_type == "reduce_lr_on_plateau":
        vars(arguments)[_NEEDED] = True
        return post_init.proceed()
    did_evaluate, result = arguments.do_eval, post_init.proceed()
    arguments.do_eval = did_evaluate
    return result


def make_with_its_evaluation(patch: Patch, init: Call) -> None:
    arguments = init.get("args")
    _evaluate_only_if(init.get("eval_dataset") is not None, arguments)
    try:
        init.proceed()
        if hasattr(arguments, _NEEDED):  # this one may only predict, and train() must see what was asked for
            _evaluate_only_if(True, arguments)
        elif init.get("train_dataset") is not None:
            _say_if_paused(patch, arguments)
    finally:
        _hand_back(arguments)


def train_with_its_evaluation(patch: Patch, call: Call) -> Any:
    arguments, has_a_dataset = call.self.args, call.self.eval_dataset is not None
    if hasattr(arguments, _NEEDED) and not has_a_dataset and arguments.eval_strategy != "no":
        raise ValueError("load_best_model_at_end and reduce_lr_on_plateau need an eval_dataset. This Trainer has none.")
    _evaluate_only_if(has_a_dataset, arguments)
    _say_if_paused(patch, arguments)
    _training.append(call.self)
    try:
        return call.proceed()
    finally:
        del _training[max(i for i, each in enumerate(_training) if each is call.self)]  # a dataclass has its own ==
        _hand_back(arguments)


def _hand_back(arguments: Any) -> None:
    """A callback may make a second Trainer with the arguments of the one that is training."""
    for trainer in [each for each in _training if each.args is arguments][-1:]:
        _evaluate_only_if(trainer.eval_dataset is not None, arguments)


def _say_if_paused(patch: Patch, arguments: Any) -> None:
    if hasattr(arguments, _PAUSED) and getattr(arguments, UNASKED) != "no":
        patch.notify(
            "evaluation_strategy does nothing without an eval_dataset. If the script loads one, pass --do_eval"
        )


def _evaluate_only_if(has_a_dataset: bool, arguments: Any) -> None:
    """Trainer would refuse to start without an eval_dataset. Another one may share the arguments, and have one."""
    if not hasattr(arguments, UNASKED):
        return
    fields = vars(arguments)
    if paused := fields.pop(_PAUSED, None):
        if arguments.eval_strategy is not IntervalStrategy.NO:  # the script has assigned its own since
            del fields[UNASKED]
            return
        fields.update(eval_strategy=paused)
    if has_a_dataset or arguments.eval_strategy != fields[UNASKED]:
        return
    # A text is from the script, which may only have written it back. If a result depends on it, it was meant.
    if isinstance(arguments.eval_strategy, IntervalStrategy) or not _depends_on_evaluations(arguments):
        fields.update({_PAUSED: arguments.eval_strategy}, eval_strategy=IntervalStrategy.NO)


def _depends_on_evaluations(arguments: Any) -> bool:
    return bool(arguments.load_best_model_at_end) or arguments.lr_scheduler_type == "reduce_lr_on_plateau"


def change_strategy(arguments: Any, before: Any, now: Any) -> None:
    """The script has assigned to the old name. What it has assigned to the new one stays."""
    fields, now = vars(arguments), IntervalStrategy(now or "no")
    if now is IntervalStrategy.STEPS and not (arguments.eval_steps or arguments.logging_steps):
        return
    if fields.pop(_PAUSED, False) or arguments.eval_strategy == (before or "no"):
        fields.update({UNASKED: now.value} if UNASKED in fields else {}, eval_strategy=now)
        if now is IntervalStrategy.STEPS:
            fields.update(eval_steps=arguments.eval_steps or arguments.logging_steps)
