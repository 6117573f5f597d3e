"""Accumulation averages the batches' mean losses, although they differ in tokens. Some versions even add them up.

Each batch's loss is computed as if it stood alone, and the gradients are kept equal to the token-weighted mean
of the cycle so far. That needs no look-ahead, so the data loader and the random state are not touched.
"""

from __future__ import annotations

import sys
from inspect import signature
from typing import Any

from torch import nn
from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import Role, around_base_step, backward_hook, before_train, method_hook
from hfpatch.bugs.transformers._old_scaling import scaled_elsewhere
from hfpatch.bugs.transformers.training._backends import foreign_backend
from hfpatch.bugs.transformers.training.accumulation_matches_large_batch.batch_loss import Batch, has_own_loss, weigh
from hfpatch.bugs.transformers.training.accumulation_matches_large_batch.cycle import Cycle
from hfpatch.bugs.transformers.training.accumulation_matches_large_batch.tokens import (
    combined_by,
    first_predicted_label,
    predicted_tokens,
)
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.handle import Call, Patch

_BATCHES_WATCHED = 8
# From this method on, what training_step() does to a loss before backward() differs by version.
_COUNTS_ITEMS = hasattr(Trainer, "get_batch_samples")


class _Run:
    """What stays the same through one attempt at training, so that a step need not find it out."""

    def __init__(self, trainer: Trainer, model: nn.Module) -> None:
        self.state = trainer.state  # each attempt has a new one
        self.obstacle = foreign_backend(trainer) or _old_override(trainer)
        self.combined_by, self.first_label = combined_by(trainer), first_predicted_label(trainer.model)
        self.is_right_already = self.combined_by == "mean" and self.first_label is None and not _COUNTS_ITEMS
        self.has_own_loss = has_own_loss(trainer)
        self.parameters = list(model.parameters())
        self.cycle = Cycle(-1)
        self.batch: Batch | None = None


def apply(patch: Patch) -> None:
    runs: WeakMap[Trainer, _Run] = WeakMap()
    under_way: dict[int, _Run] = {}  # by the id of the Trainer's accelerator

    def begin_run(trainer: Trainer, model: nn.Module) -> _Run:
        run = runs[trainer] = _Run(trainer, model)
        if run.obstacle:
            patch.warn_once(f"with {run.obstacle}, accumulation is left as it is")
        elif not run.is_right_already:
            run.obstacle = "" if loss_hook.attach(trainer) else "a compute_loss that is no function"
            if scaling_hook is not None:
                scaling_hook.attach(trainer.accelerator)
                scaled_elsewhere.add(trainer)
        return run

    def training_step(call: Call) -> Any:
        trainer = call.self
        if trainer.args.gradient_accumulation_steps == 1 or not trainer.is_in_train:
            return call.proceed()
        run = runs.get(trainer)
        if run is None or run.state is not trainer.state:
            run = begin_run(trainer, call.model)
        if run.obstacle or run.is_right_already:
            return call.proceed()
        if run.cycle.global_step != run.state.global_step:
            run.cycle = Cycle(run.state.global_step)
        is_counted, key = call.get("num_items_in_batch") is not None, id(getattr(trainer, "accelerator", trainer))
        batch = run.batch = Batch(trainer, call.inputs, predicted_tokens(call.inputs, run.first_label), is_counted)
        under_way[key] = run
        try:
            logged = call.proceed(num_items_in_batch=batch.count) if is_counted else call.proceed()
        finally:
            run.batch = None
            del under_way[key]
        run.cycle.exchanged = (
            isinstance(call.model, nn.parallel.DistributedDataParallel) and call.model.require_backward_grad_sync
        )
        return logged if batch.logged is None else batch.logged

    def compute_loss(call: Call) -> Any:
        run = runs.get(call.self)
        batch = run and run.batch
        if not run or not batch or call.get("return_outputs"):
            return call.proceed()
        steps, (loss, weight) = call.self.args.gradient_accumulation_steps, weigh(call, batch, run.has_own_loss)
        report(run, batch, weight)
        if weight is None and not _COUNTS_ITEMS:
            return loss
        loss = loss.mean() if call.self.args.n_gpu > 1 else loss  # DataParallel gives one for each GPU
        share = 1 / steps if weight is None else run.cycle.make_room(weight, run.parameters)
        plain = loss.detach().float()
        batch.logged = plain * share if weight is None else run.cycle.log(plain, share)
        if not _COUNTS_ITEMS:
            return loss * (share * steps)  # Trainer or accelerate divides by the steps
        batch.weighted_loss = loss * (share * call.self.accelerator.gradient_accumulation_steps)
        return loss.clone()  # some versions scale it in place

    def backward(call: Call) -> Any:
        batch = getattr(under_way.get(id(call.self)), "batch", None)
        return (
            call.proceed() if batch is None or batch.weighted_loss is None else call.proceed(loss=batch.weighted_loss)
        )

    def report(run: _Run, batch: Batch, weight: int | None) -> None:
        ragged = weight is not None and run.cycle.last_weight not in (None, weight)
        if run.combined_by == "sum" or (run.combined_by == "mean" and ragged):
            patch.fired()
        if weight is None and batch.tokens is not None:
            patch.warn_once("compute_loss() makes a loss of its own, so batches count equally, not by their tokens")
        elif ragged and run.cycle.exchanged:
            patch.warn_once("the ranks exchange gradients inside a cycle, so accumulation is close, but not exact")

    around_base_step(patch, Role.LOSS_WEIGHT, training_step)
    loss_hook = method_hook(patch, "compute_loss", Role.LOSS_WEIGHT, compute_loss)
    scaling_hook = backward_hook(patch, Role.LOSS_WEIGHT, backward) if _COUNTS_ITEMS else None

    if "transformers.loss.loss_utils" in sys.modules:

        @patch.wrap("transformers.loss.loss_utils:fixed_cross_entropy")
        def fixed_cross_entropy(call: Call) -> Any:
            for run in list(under_way.values()):  # under DataParallel this is another thread
                if run.batch is not None and run.batch.count is not None and call.num_items_in_batch == run.batch.count:
                    run.batch.count_was_used = True
            return call.proceed()


def _old_override(trainer: Trainer) -> str:
    """A method from before num_items_in_batch. trainer-calls-old-overrides scales its loss, in the old way."""
    for name in ("compute_loss", "training_step") if _COUNTS_ITEMS else ():
        parameters = signature(getattr(trainer, name)).parameters.values()
        if not any(each.name == "num_items_in_batch" or each.kind is each.VAR_KEYWORD for each in parameters):
            return f"a {name}() that takes no num_items_in_batch"
    return ""


def detect(patch: Patch) -> None:
    counts: WeakMap[Trainer, list[int | None]] = WeakMap()

    def begin(train: Call) -> None:
        trainer = train.self
        if trainer.args.gradient_accumulation_steps == 1 or foreign_backend(trainer) or _old_override(trainer):
            return
        if combined_by(trainer) != "tokens" and first_predicted_label(trainer.model) is not None:
            counts[trainer] = []
            watcher.attach(trainer)

    # The loop shows each batch to this method. The watcher leaves after a few, and later steps cost nothing.
    def floating_point_ops(call: Call) -> Any:
        seen = counts.get(call.self)
        if seen is not None:
            seen.append(predicted_tokens(call.inputs, first_predicted_label(call.self.model)))
            if seen[-1] != seen[0]:
                patch.met()
            if seen[-1] != seen[0] or len(seen) == _BATCHES_WATCHED:
                watcher.detach_all()
        return call.proceed()

    watcher = method_hook(patch, "floating_point_ops", Role.OBSERVER, floating_point_ops)
    before_train(patch, begin)
