"""prepare() wraps a prepared optimizer, scheduler or data loader again."""

from __future__ import annotations

from typing import Any

import torch
from accelerate.optimizer import AcceleratedOptimizer
from accelerate.scheduler import AcceleratedScheduler
from torch import nn
from torch.utils.data import DataLoader

from hfpatch.bugs._shared.training.data_loaders import is_a, layer
from hfpatch.bugs.accelerate._prepare import PREPARE, PREPARE_LOADER, PREPARE_OPTIMIZER, Prepare
from hfpatch.bugs.accelerate.prepare._duplicates import Duplicates
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    optimizers, schedulers = Duplicates(patch, "optimizer"), Duplicates(patch, "scheduler")

    def keep(prepared: Any, registered: list[Any], duplicates: Duplicates | None, changes_result: bool) -> Any:
        if not any(each is prepared for each in registered):  # free_memory() has dropped it
            registered.append(prepared)
        elif duplicates is not None:
            duplicates.note(registered, prepared)
        patch.fired() if changes_result else patch.acted()
        return prepared

    @patch.wrap(PREPARE, stage=Prepare.ONCE)
    def prepare(call: Call) -> Any:
        result = call.proceed()
        for each in result if len(call.args) > 1 else [result]:
            if isinstance(each, (nn.Module, DataLoader, AcceleratedOptimizer, AcceleratedScheduler)):
                vars(each)["_is_accelerate_prepared"] = True  # by which code for later versions tells them
        return result

    @patch.wrap(PREPARE_OPTIMIZER, stage=Prepare.ONCE)
    def prepare_optimizer(call: Call) -> Any:
        accelerator, optimizer = call.self, call.optimizer
        is_prepared = isinstance(optimizer, AcceleratedOptimizer) and optimizer.scaler is accelerator.scaler
        if not is_prepared or _has_parked_state(optimizer):
            return call.proceed()
        return keep(optimizer, accelerator._optimizers, optimizers, changes_result=False)

    @patch.wrap("accelerate.accelerator:Accelerator.prepare_scheduler")
    def prepare_scheduler(call: Call) -> Any:
        if not isinstance(call.scheduler, AcceleratedScheduler):
            return call.proceed()
        return keep(call.scheduler, call.self._schedulers, schedulers, changes_result=call.self.num_processes > 1)

    @patch.wrap(PREPARE_LOADER, stage=Prepare.ONCE)
    def prepare_data_loader(call: Call) -> Any:
        accelerator, loader, requested = call.self, call.data_loader, call.get("device_placement")
        several = accelerator.num_processes > 1
        if is_a(loader, "DataLoaderShard"):
            # Preparing again is a working way to shard a loader, or in one process to change where its batches go.
            placing = accelerator.device_placement if requested is None else requested
            is_ready = _is_sharded(loader) if several else loader.device == (accelerator.device if placing else None)
        else:
            is_ready = is_a(loader, "DataLoaderDispatcher")
        if not is_ready:
            return call.proceed()
        return keep(loader, getattr(accelerator, "_dataloaders", []), None, changes_result=several)


def _has_parked_state(optimizer: AcceleratedOptimizer) -> bool:
    """Preparing it again is a working way to bring its state back from the CPU."""
    return any(
        torch.is_tensor(value) and torch.is_tensor(parameter) and value.dim() and value.device != parameter.device
        for parameter, state in optimizer.optimizer.state.items()
        for value in (state.values() if isinstance(state, dict) else ())
    )


def _is_sharded(loader: DataLoader) -> bool:
    return layer(loader, "BatchSamplerShard") is not None or is_a(loader.dataset, "IterableDatasetShard")
