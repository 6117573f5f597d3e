"""How a prepared data loader is built, in every release."""

from __future__ import annotations

from typing import Any

from accelerate import data_loader
from accelerate.state import GradientState
from torch.utils.data import BatchSampler, DataLoader

# Until 0.20.0 "this is the last batch" and the remainder are kept once for the process, not on each loader.
ONE_STATE_FOR_ALL = hasattr(GradientState, "_set_end_of_dataloader")


def is_a(thing: object, class_name: str) -> bool:
    """Whether it is of a class in accelerate.data_loader, which this release may lack."""
    return isinstance(thing, getattr(data_loader, class_name, ()))


def batch_samplers(loader: DataLoader) -> list[Any]:
    """accelerate's wrappers, outermost first, and then the user's own batch sampler or None."""
    sampler = getattr(loader, "sampler", None)
    return unwrapped(sampler if isinstance(sampler, BatchSampler) else getattr(loader, "batch_sampler", None))


def unwrapped(batch_sampler: Any) -> list[Any]:
    if is_a(batch_sampler, "BatchSamplerShard") or is_a(batch_sampler, "SkipBatchSampler"):
        return [batch_sampler, *unwrapped(batch_sampler.batch_sampler)]
    return [batch_sampler]


def layer(loader: DataLoader, class_name: str) -> Any:
    """The outermost of its batch samplers that is of this class, or None."""
    return next((each for each in batch_samplers(loader) if is_a(each, class_name)), None)


def sampler_of(loader: DataLoader) -> Any:
    """The sampler that decides the order, or None. The wrappers may have a `sampler` too, which nothing reads."""
    return getattr(batch_samplers(loader)[-1], "sampler", None)


def drops_last(loader: DataLoader) -> bool:
    return bool(getattr(batch_samplers(loader)[-1], "drop_last", False))
