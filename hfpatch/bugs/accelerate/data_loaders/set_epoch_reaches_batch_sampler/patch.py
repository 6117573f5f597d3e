"""A loader's set_epoch() goes to its sampler or its data set, and past the batch sampler.

Upstream always passes the epoch on. That overrides a script that sets the epoch itself, and resumes with the loader's
count at 0. So here a batch sampler that the script has told or moved is left to the script.
"""

from __future__ import annotations

import weakref
from contextvars import ContextVar
from typing import Any
from weakref import WeakValueDictionary

from torch.utils.data import DataLoader, DistributedSampler

from hfpatch.bugs._shared.training.data_loaders import batch_samplers, layer
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_by_the_loader: ContextVar[bool] = ContextVar("by_the_loader", default=False)


def apply(patch: Patch) -> None:
    # By id, since a batch sampler need not be hashable.
    told_by_script: WeakValueDictionary[int, Any] = WeakValueDictionary()
    left_in: dict[int, int] = {}  # the epoch that we have set last

    def note_the_caller(call: Call) -> Any:
        if not _by_the_loader.get() and type(call.self).__weakrefoffset__:
            told_by_script[id(call.self)] = call.self
        return call.proceed()

    # A call that sets the epoch which it has already would leave no other trace.
    listener = patch.wrap_override(DistributedSampler, "set_epoch", note_the_caller)

    @patch.wrap("accelerate.data_loader:prepare_data_loader")
    def prepare_data_loader(call: Call) -> DataLoader:
        loader = call.proceed()
        listener.attach(batch_samplers(loader)[-1])
        return loader

    @patch.wrap("accelerate.data_loader:DataLoaderShard.set_epoch", stage=Nesting.OUTER)
    def set_epoch(call: Call) -> None:
        own, epoch = batch_samplers(call.self)[-1], call.epoch
        with holding(_by_the_loader, True):
            call.proceed()
            is_a_default = epoch == 0 and layer(call.self, "SkipBatchSampler") is not None
            if hasattr(type(own), "set_epoch") and id(own) not in told_by_script and not is_a_default:
                pass_on(own, epoch)

    def pass_on(own: Any, epoch: int) -> None:
        current, inner = getattr(own, "epoch", None), getattr(getattr(own, "sampler", None), "epoch", None)
        if current is None or not type(own).__weakrefoffset__ or not listener.attach(own):
            if epoch and inner != epoch:
                patch.warn_once(
                    f"{type(own).__name__} has no `epoch` to read, so it is left to you to call its set_epoch()"
                )
        elif current != left_in.get(id(own), 0) or inner not in (None, 0, current, epoch):
            told_by_script[id(own)] = own
        elif current != epoch:
            if id(own) not in left_in:
                weakref.finalize(own, left_in.pop, id(own), None)
            left_in[id(own)] = epoch
            own.set_epoch(epoch)
            patch.fired()
