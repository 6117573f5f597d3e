"""On several ranks a shuffled loader gets a generator that nobody seeds, so every seed gives the same order."""

from typing import Any, Callable

import torch
from torch.utils.data import DataLoader

from hfpatch.bugs._shared.training.data_loaders import is_a, sampler_of
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    def seed(loader: DataLoader) -> None:
        sampler = sampler_of(loader)
        sampler.generator = sampler.generator or torch.Generator()
        # The draw that the fixed version makes, so that a seed gives the same order as there.
        sampler.generator.manual_seed(int(torch.empty((), dtype=torch.int64).random_().item()))
        if is_a(loader, "DataLoaderShard") and loader.synchronized_generator is None:
            loader.synchronized_generator = sampler.generator
            loader.rng_types = [*loader.rng_types, "generator"]
        patch.fired()

    _on_unseeded_loader(patch, seed)


def detect(patch: Patch) -> None:
    _on_unseeded_loader(patch, lambda loader: patch.met())


def _on_unseeded_loader(patch: Patch, act: Callable[[DataLoader], None]) -> None:
    @patch.wrap("accelerate.data_loader:prepare_data_loader")
    def prepare_data_loader(call: Call) -> Any:
        had_none = getattr(sampler_of(call.dataloader), "generator", False) is None
        # Without that synchronization, the one fixed order is all that keeps the ranks in step.
        synchronized = "generator" in (call.rng_types or ())
        prepared = call.proceed()
        if had_none and synchronized and _ignores_seed(sampler_of(prepared)):
            act(prepared)
        return prepared


def _ignores_seed(sampler: Any) -> bool:
    if is_a(sampler, "SeedableRandomSampler"):  # its first form has no seed but the epoch
        return not hasattr(sampler, "seed") and not hasattr(sampler, "initial_seed")
    generator = getattr(sampler, "generator", None)
    return generator is not None and generator.initial_seed() == torch.Generator().initial_seed()
