"""Trainer gives DataParallel its token count as a tensor of one number, which cannot be divided among the GPUs.

Without a dimension that is an error. With one, only the first GPU gets arguments, and the rest of the batch is lost.
Other versions give a number, by which each GPU divides its part of the loss. Trainer then takes the mean of the parts.
"""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

import torch
from transformers.trainer import Trainer

from hfpatch.bugs.transformers._loop import Role, method_hook
from hfpatch.bugs.transformers._loss_terms import is_among, terms_of
from hfpatch.patching.by_identity import WeakMap
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting
from hfpatch.patching.subclasses import owner_of

_COUNT = "num_items_in_batch"


class _Loss:
    """One call of compute_loss()."""

    def __init__(self, is_trainers: bool, is_shared: bool) -> None:
        self.is_trainers = is_trainers  # then the replicas' losses are certain to be averaged
        self.is_shared = is_shared  # the script has divided the count among the GPUs itself
        self.replicas, self.was_split = 1, False


_under_way: ContextVar[_Loss | None] = ContextVar("under_way", default=None)


def apply(patch: Patch) -> None:
    trainers_counts: WeakMap[Trainer, Any] = WeakMap()

    @patch.wrap("torch.nn.parallel.data_parallel:DataParallel.scatter")
    def scatter(call: Call) -> Any:
        count: Any = (call.kwargs or {}).get(_COUNT)
        loss = _under_way.get() or _Loss(is_trainers=False, is_shared=False)
        is_tensor = isinstance(count, torch.Tensor) and count.numel() == 1
        if len(call.device_ids) < 2 or not (is_tensor or (type(count) is int and not loss.is_shared)):
            return call.proceed()
        inputs, keywords = call.proceed(kwargs={name: each for name, each in call.kwargs.items() if name != _COUNT})
        loss.replicas, loss.was_split = len(keywords), (is_tensor or loss.is_trainers) and not loss.is_shared
        if is_tensor or loss.was_split:
            patch.fired() if is_tensor else patch.acted()  # a model may ignore it
            count = float(count) / (loss.replicas if loss.was_split else 1)
        return inputs, tuple({**each, _COUNT: count} for each in keywords)

    def get_batch_samples(call: Call) -> Any:
        result = call.proceed()
        trainers_counts[call.self] = result[1]
        return result

    def is_shared(trainer: Trainer, count: Any) -> bool:
        whole, gpus = trainers_counts.get(trainer), trainer.args.n_gpu
        return whole is not None and whole is not count and abs(float(count) * gpus - float(whole)) < gpus

    def compute_loss(call: Call) -> Any:
        trainer, count = call.self, call.get(_COUNT)
        if count is None or trainer.args.n_gpu < 2 or (torch.is_tensor(count) and count.numel() != 1):
            return call.proceed()
        made = _Loss(owner_of(trainer, "compute_loss") is Trainer, is_shared(trainer, count))
        with holding(_under_way, made):
            loss = call.proceed()
        if made.replicas == 1 or made.is_shared or not torch.is_tensor(loss):
            return loss
        divisor = float(count) / (made.replicas if made.was_split else 1)
        parts = [each for each in terms_of(loss) if "Gather" in each.combined_by and is_among(divisor, each.inner)]
        if not parts:
            return loss
        # An override may hand the replicas' losses on, average them, or make up for the bug and add them.
        is_added = any(each.combined_by[0] == "Sum" or is_among(1 / made.replicas, each.divisors) for each in parts)
        if made.was_split or not is_added:
            patch.fired()
        if made.was_split:
            return loss / made.replicas if is_added else loss
        return loss if is_added else loss * made.replicas

    if hasattr(Trainer, "get_batch_samples"):
        patch.wrap("transformers.trainer:Trainer.get_batch_samples")(get_batch_samples)
    loss_hook = method_hook(patch, "compute_loss", Role.DEVICE, compute_loss)

    @patch.wrap("transformers.trainer:Trainer.__init__", stage=Nesting.OUTER)
    def __init__(call: Call) -> None:
        call.proceed()
        if call.self.args.n_gpu > 1:
            loss_hook.attach(call.self)
