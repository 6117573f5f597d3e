"""prepare() wraps a prepared optimizer, scheduler or data loader again."""

from __future__ import annotations

from typing import Any

from accelerate import Accelerator
from accelerate.data_loader import DataLoaderDispatcher, DataLoaderShard
from accelerate.optimizer import AcceleratedOptimizer
from accelerate.scheduler import AcceleratedScheduler

from hfpatch.patching.handle import Original, Patch
from hfpatch.patching.legacy import argument


def apply(patch: Patch) -> None:
    def keep(prepared: Any, registered: list[Any]) -> Any:
        if not any(each is prepared for each in registered):  # free_memory() has dropped it
            registered.append(prepared)
        patch.fired()
        return prepared

    @patch.wrap("accelerate.accelerator:Accelerator.prepare_optimizer")
    def prepare_optimizer(original: Original, self: Accelerator, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(optimizer, AcceleratedOptimizer):
            return keep(optimizer, self._optimizers)
        return original(self, optimizer, *args, **kwargs)

    @patch.wrap("accelerate.accelerator:Accelerator.prepare_scheduler")
    def prepare_scheduler(original: Original, self: Accelerator, scheduler: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(scheduler, AcceleratedScheduler):
            return keep(scheduler, self._schedulers)
        return original(self, scheduler, *args, **kwargs)

    @patch.wrap("accelerate.accelerator:Accelerator.prepare_data_loader")
    def prepare_data_loader(original: Original, self: Accelerator, data_loader: Any, *args: Any, **kwargs: Any) -> Any:
        requested = argument(args, kwargs, 0, "device_placement")
        placing = self.device_placement if requested is None else requested
        # In one process, preparing again is a working way to change where the batches go.
        replacing = (
            self.num_processes == 1
            and isinstance(data_loader, DataLoaderShard)
            and data_loader.device != (self.device if placing else None)
        )
        if isinstance(data_loader, (DataLoaderShard, DataLoaderDispatcher)) and not replacing:
            return keep(data_loader, getattr(self, "_dataloaders", []))
        return original(self, data_loader, *args, **kwargs)
