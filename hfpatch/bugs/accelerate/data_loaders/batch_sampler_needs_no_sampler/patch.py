"""prepare_data_loader() reads `batch_sampler.sampler`, only to look for a generator there."""

from typing import Any

from accelerate.data_loader import BatchSamplerShard

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


def apply(patch: Patch) -> None:
    @patch.wrap("accelerate.data_loader:prepare_data_loader", stage=Nesting.INNERMOST)
    def prepare_data_loader(call: Call) -> Any:
        own = getattr(call.dataloader, "batch_sampler", None)
        return call.proceed() if own is None or hasattr(own, "sampler") else prepare_with_stand_in(call, own)

    def prepare_with_stand_in(call: Call, own: Any) -> Any:
        if isinstance(own, BatchSamplerShard):  # prepared twice: the error keeps it from losing samples
            return call.proceed()
        loader, stand_in = object.__new__(type(call.dataloader)), _with_sampler(own)
        vars(loader).update(vars(call.dataloader), batch_sampler=stand_in)
        prepared = holder = call.proceed(dataloader=loader)
        while getattr(holder, "batch_sampler", stand_in) is not stand_in:  # a shard may lie in between
            holder = holder.batch_sampler
        if hasattr(holder, "batch_sampler"):
            vars(holder)["batch_sampler"] = own
        patch.acted()
        return prepared


def _with_sampler(batch_sampler: Any) -> Any:
    import wrapt

    return type("WithSampler", (wrapt.ObjectProxy,), {"sampler": None})(batch_sampler)
