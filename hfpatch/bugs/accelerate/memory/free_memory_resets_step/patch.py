"""free_memory() keeps the accumulation counter, so the run after a retry updates on the wrong batches.

Resetting it stops the updates of a loop that calls free_memory() to flush the cache. So the next accumulate() puts
the counter back, unless it can be seen that training has started over.
"""

from __future__ import annotations

from typing import Any

from accelerate import Accelerator
from accelerate.optimizer import AcceleratedOptimizer
from torch import nn, optim
from torch.utils.data import DataLoader

from hfpatch.bugs.accelerate._prepare import PREPARE_LOADER, PREPARE_MODEL, PREPARE_OPTIMIZER, Prepare
from hfpatch.patching.by_identity import WeakMap, WeakSet
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting


class _Flush:
    """What has happened since free_memory() has reset the counter."""

    def __init__(self, accelerator: Accelerator) -> None:
        self.step = accelerator.step
        self.is_inside_cycle = bool(self.step % accelerator.gradient_accumulation_steps)
        self.old_optimizers = WeakSet(each.optimizer for each in accelerator._optimizers)
        self.hides_gradients = accelerator.distributed_type == "DEEPSPEED"  # in buffers of its own
        self.has_prepared = False
        self.newly_optimized: set[int] = set()  # the ids of the parameters that have got a new optimizer

    def note(self, prepared: Any) -> None:
        self.has_prepared |= isinstance(prepared, (nn.Module, optim.Optimizer, DataLoader))
        if isinstance(prepared, AcceleratedOptimizer) and _innermost(prepared) not in self.old_optimizers:
            self.newly_optimized.update(id(each) for group in prepared.param_groups for each in group["params"])

    def starts_over(self, model: Any, after_retry: bool) -> bool:
        parameters = list(model.parameters()) if isinstance(model, nn.Module) else []
        has_gradients = self.hides_gradients or any(each.grad is not None and each.grad.any() for each in parameters)
        # Only then would there be gradients.
        has_lost_them = self.is_inside_cycle and any(each.requires_grad for each in parameters) and not has_gradients
        new_optimizer = any(id(each) in self.newly_optimized for each in parameters)
        return self.has_prepared and (after_retry or new_optimizer or has_lost_them)


def _innermost(optimizer: Any) -> Any:
    return _innermost(optimizer.optimizer) if isinstance(optimizer, AcceleratedOptimizer) else optimizer


class _Counter:
    """Sees each assignment to `step`, even one of the 0 that is there. Without __get__, reading costs nothing."""

    def __init__(self, flushes: WeakMap[Accelerator, _Flush]) -> None:
        self._flushes = flushes

    def __set__(self, accelerator: Accelerator, step: int) -> None:
        if self._flushes:  # a script that sets the counter itself knows best
            self._flushes.pop(accelerator, None)
        vars(accelerator)["step"] = step

    def __delete__(self, accelerator: Accelerator) -> None:
        del vars(accelerator)["step"]


def apply(patch: Patch) -> None:
    flushes: WeakMap[Accelerator, _Flush] = WeakMap()
    after_retry = False
    patch.add("accelerate.accelerator:Accelerator.step", _Counter(flushes), can_wait=True)

    @patch.wrap("accelerate.accelerator:Accelerator.free_memory")
    def free_memory(call: Call) -> Any:
        accelerator = call.self
        if accelerator.step:
            flush, accelerator.step = _Flush(accelerator), 0
            flushes[accelerator] = flush
        return call.proceed()

    @patch.wrap(PREPARE_MODEL, stage=Prepare.OBSERVER)
    @patch.wrap(PREPARE_OPTIMIZER, stage=Prepare.OBSERVER)
    @patch.wrap(PREPARE_LOADER, stage=Prepare.OBSERVER)
    def prepare(call: Call) -> Any:
        prepared = call.proceed()
        if call.self in flushes:
            flushes[call.self].note(prepared)
        return prepared

    @patch.wrap("accelerate.utils.memory:should_reduce_batch_size", stage=Nesting.OUTERMOST)
    def should_reduce_batch_size(call: Call) -> bool:
        nonlocal after_retry
        retries = call.proceed()
        # An attempt that has begun anew and never accumulated is an evaluation, which searches for its own size.
        after_retry |= retries and not any(each.has_prepared for each in flushes.values())
        return retries

    @patch.wrap("accelerate.accelerator:Accelerator.accumulate")
    def accumulate(call: Call) -> Any:
        nonlocal after_retry
        flush = flushes.pop(call.self, None) if flushes else None
        if flush and not flush.starts_over(call.get("model"), after_retry):
            call.self.step = flush.step
        elif flush:
            call.self.step = 0  # a save may have put it back
            if flush.is_inside_cycle:
                patch.fired()
        after_retry = False
        return call.proceed()

    # A checkpoint holds the position in the cycle.
    @patch.wrap("accelerate.accelerator:Accelerator.save_state", stage=Nesting.OUTERMOST)
    def save_state(call: Call) -> Any:
        flush = flushes.get(call.self)
        if flush and not flush.has_prepared:
            call.self.step = flush.step
            flushes[call.self] = flush
        return call.proceed()
