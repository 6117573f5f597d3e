"""Each rank shuffles for itself and takes its share of its own order, so samples are doubled and missed.

Opt-in, because the fix is a broadcast in each epoch, and that hangs a script in which one rank alone
iterates. Unlike with upstream's fix, ranks that already agree keep their order and their random state.
"""

from __future__ import annotations

import itertools
import logging
import os
import zlib
from typing import Any, Iterator

import torch
from accelerate.data_loader import BatchSamplerShard
from accelerate.utils import broadcast_object_list

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.data_loaders import is_a, unwrapped

_ITERATE = "accelerate.data_loader:BatchSamplerShard.__iter__"


class RngState:
    """What a sampler's next order depends on: a seed that it keeps, or the state of a generator."""

    def __init__(self, sampler: Any, seed_name: str | None) -> None:
        self._sampler, self._seed_name = sampler, seed_name
        self._generator = sampler.generator or torch.default_generator
        self.is_global = seed_name is None and self._generator is torch.default_generator

    def read(self) -> Any:
        if self._seed_name:
            return getattr(self._sampler, self._seed_name)
        return bytes(self._generator.get_state().tolist())

    def write(self, value: Any) -> None:
        if self._seed_name:
            setattr(self._sampler, self._seed_name, value)
        else:
            self._generator.set_state(torch.tensor(list(value), dtype=torch.uint8, device="cpu"))


def _rng_of(shard: BatchSamplerShard) -> RngState | None:
    """None unless real ranks divide a random order between them."""
    sampler: Any = getattr(unwrapped(shard)[-1], "sampler", None)
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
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
    @patch.wrap(_ITERATE)
    def iterate(call: Call) -> Iterator[list[int]]:
        rng = _rng_of(call.self)
        mine = rng and rng.read()
        agreed = rng and broadcast_object_list([mine])[0]
        if rng is None or agreed == mine:
            yield from call.proceed()
            return
        patch.fired()
        rng.write(agreed)
        try:
            batches = iter(call.proceed())
            first = list(itertools.islice(batches, 1))  # a sampler draws its order for the first batch
        finally:
            if rng.is_global:  # or dropout and augmentation would be alike on all ranks
                rng.write(mine)
        yield from first
        yield from batches


def detect(patch: Patch) -> None:
    """The ranks leave a checksum in the process group's store, where nobody has to wait for anybody."""
    epochs = itertools.count(1)
    mine: list[tuple[str, str]] = []

    def tally(key: str, more: int) -> int:
        try:
            return torch.distributed.distributed_c10d._get_default_store().add(key, more)
        except (RuntimeError, ValueError) as error:
            # The first rank holds the store and does the comparing. That it has finished is no fault of the run.
            logging.getLogger("hfpatch").debug("the ranks' shuffles are not compared: %s", error)
            return 0

    def compare() -> None:
        for epoch, order in mine[-2:]:
            if tally(epoch, 0) > tally(order, 0) > 0:
                patch.met()

    @patch.wrap(_ITERATE)
    def iterate(call: Call) -> Iterator[list[int]]:
        rng = _rng_of(call.self)
        number = next(epochs) if rng else 0
        if rng is None or not _is_power_of_two(number):  # ranks that have drifted apart stay so
            yield from call.proceed()
            return
        epoch = f"hfpatch/shuffle/{os.environ.get('TORCHELASTIC_RESTART_COUNT')}/{number}"
        order = f"{epoch}/{zlib.crc32(repr(rng.read()).encode())}"
        tally(order, 1)  # first, so that a rank that is counted has always had its say
        tally(epoch, 1)
        if call.self.process_index:
            yield from call.proceed()
            return
        mine.append((epoch, order))
        for count, batch in enumerate(call.proceed(), 1):
            if _is_power_of_two(count):
                compare()
            yield batch
        compare()


def _is_power_of_two(number: int) -> bool:
    return number & (number - 1) == 0
