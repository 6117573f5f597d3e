"""Each rank shuffles for itself and takes its share of its own order, so samples are doubled and missed.

Unlike with upstream's fix, ranks that already agree keep their order and their random state.
"""

from __future__ import annotations

import atexit
import itertools
import logging
import os
from typing import Any, Callable, Iterator

import torch
from accelerate.data_loader import BatchSamplerShard

from hfpatch.bugs._shared.training.data_loaders import is_a, layer, unwrapped
from hfpatch.bugs.accelerate.data_loaders.ranks_share_one_shuffle.agreement import Agreement, Pass, collective_calls
from hfpatch.patching.by_identity import WeakMap, WeakSet
from hfpatch.patching.handle import Call, Patch


class RngState:
    """What a sampler's next order depends on: a seed that it keeps, or the state of a generator."""

    def __init__(self, sampler: Any, seed_name: str | None) -> None:
        self._sampler, self.seed_name = sampler, seed_name
        self._generator = sampler.generator or torch.default_generator
        self.is_global = seed_name is None and self._generator is torch.default_generator

    def read(self) -> str:
        if self.seed_name:
            return str(getattr(self._sampler, self.seed_name))
        return bytes(self._generator.get_state().tolist()).hex()

    def write(self, state: str) -> None:
        if self.seed_name:
            setattr(self._sampler, self.seed_name, int(state))
        else:
            self._generator.set_state(torch.tensor(list(bytes.fromhex(state)), dtype=torch.uint8, device="cpu"))


def _rng_of(shard: BatchSamplerShard) -> RngState | None:
    """None unless real ranks divide a random order between them."""
    sampler: Any = getattr(unwrapped(shard)[-1], "sampler", None)
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        return None
    if shard.num_processes != torch.distributed.get_world_size():  # the script has divided the ranks up itself
        return None
    if not isinstance(getattr(sampler, "generator", False), (torch.Generator, type(None))):
        return None
    if getattr(sampler, "replacement", False):  # independent draws need not agree
        return None
    if is_a(sampler, "SeedableRandomSampler"):
        if hasattr(sampler, "initial_seed"):
            return RngState(sampler, "initial_seed")
        if sampler.generator is None:
            return RngState(sampler, "seed") if hasattr(sampler, "seed") else None
    return RngState(sampler, None)


def apply(patch: Patch) -> None:
    kinds: WeakMap[BatchSamplerShard, str] = WeakMap()
    agreements: dict[str, Agreement] = {}
    read_alone: WeakSet[BatchSamplerShard] = WeakSet()
    open_passes: dict[Pass, tuple[Agreement, int]] = {}  # with the id of the process that began each

    def leave(agreed: Pass) -> None:
        agreement, process = open_passes.pop(agreed, (None, 0))
        if agreement is None or process != os.getpid():  # a forked worker may collect its copy of a pass
            return
        _unless_rank_0_has_ended(lambda: agreement.end(agreed))
        if agreement.is_first and _unless_rank_0_has_ended(agreement.take_corrections):
            patch.fired()  # only this rank is heard

    @atexit.register
    def leave_all() -> None:
        """Others wait for a rank that is inside a pass. Its generator may close only once the modules are gone."""
        for agreed in list(open_passes):
            leave(agreed)

    @patch.wrap("accelerate.data_loader:prepare_data_loader")
    def prepare_data_loader(call: Call) -> Any:
        loader = call.proceed()
        shard = layer(loader, "BatchSamplerShard")
        rng = None if shard is None else _rng_of(shard)
        if rng is not None:  # with no number of its own, since one rank alone may prepare others
            kinds[shard] = f"{type(loader.dataset).__name__}/{shard.batch_size}/{rng.seed_name}"
        return loader

    def in_agreement(call: Call, rng: RngState) -> Iterator[list[int]]:
        shard, own, kind, calls = call.self, rng.read(), kinds[call.self], collective_calls()
        if kind not in agreements or not agreements[kind].is_current(calls):
            agreements[kind] = Agreement(kind, calls)
        agreement = agreements[kind]
        agreed = _unless_rank_0_has_ended(lambda: agreement.begin(own, may_wait=shard not in read_alone))
        if agreed is None:
            yield from call.proceed()
            return
        read_alone.add(shard) if agreed.is_alone else read_alone.discard(shard)
        open_passes[agreed] = agreement, os.getpid()
        try:
            if agreed.state != own:
                patch.fired()
                rng.write(agreed.state)
            try:
                batches = iter(call.proceed())
                first = list(itertools.islice(batches, 1))  # a sampler draws its order for the first batch
            finally:
                if agreed.state != own and rng.is_global:  # or dropout and augmentation would be alike on all ranks
                    rng.write(own)
                    torch.empty((), dtype=torch.int64, device="cpu").random_()  # as its own shuffle would have
            yield from first
            yield from batches
        finally:
            leave(agreed)

    @patch.wrap("accelerate.data_loader:BatchSamplerShard.__iter__")
    def iterate(call: Call) -> Iterator[list[int]]:
        rng = _rng_of(call.self) if call.self in kinds else None
        return call.proceed() if rng is None else in_agreement(call, rng)


def _unless_rank_0_has_ended(ask: Callable[[], Any]) -> Any:
    """It holds the store. A rank that reads on afterwards shares its data with nobody."""
    try:
        return ask()
    except RuntimeError as error:
        logging.getLogger("hfpatch").debug("the ranks cannot agree on a shuffle: %s", error)
        return None
