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
from hfpatch.bugs.transformers._loss_terms import divides_by, terms_of
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.context import holding
from hfpatch.patching.subclasses import owner_of

_COUNT = "num_items_in_batch"
_will_be_averaged: ContextVar[bool] = ContextVar("will_be_averaged", default=False)


def apply(patch: Patch) -> None:
    @patch.wrap("torch.nn.parallel.data_parallel:DataParallel.scatter")
    def scatter(call: Call) -> Any:
        count: Any = (call.kwargs or {}).get(_COUNT)
        is_tensor = isinstance(count, torch.Tensor) and count.numel() == 1
        if not (is_tensor or (type(count) is int and _will_be_averaged.get())) or len(call.device_ids) < 2:
            return call.proceed()
        patch.fired() if is_tensor else patch.acted()  # a model may ignore it
        inputs, keywords = call.proceed(kwargs={name: each for name, each in call.kwargs.items() if name != _COUNT})
        return inputs, tuple({**each, _COUNT: float(count) / len(keywords)} for each in keywords)

    def compute_loss(call: Call) -> Any:
        count = call.get(_COUNT)
        if type(count) is not int or call.self.args.n_gpu < 2:
            return call.proceed()
        with holding(_will_be_averaged, owner_of(call.self, "compute_loss") is Trainer):
            loss = call.proceed()
        # An override may sum the parts itself. One that hands them on has met the bug.
        if not (torch.is_tensor(loss) and loss.dim() == 1 and len(loss) > 1):
            return loss
        terms = terms_of(loss)
        is_too_small = any(divides_by(each, count) and not divides_by(each, 1 / len(loss)) for each in terms)
        if is_too_small or any(divides_by(each, count / len(loss)) for each in terms):
            patch.fired()
        return loss * len(loss) if is_too_small else loss

    loss_hook = method_hook(patch, "compute_loss", Role.DEVICE, compute_loss)

    @patch.wrap("transformers.trainer:Trainer.__init__")
    def __init__(call: Call) -> None:
        call.proceed()
        if call.self.args.n_gpu > 1:
            loss_hook.attach(call.self)
