"""Frees an accelerator that holds an imitation of DeepSpeed's engine, whose optimizer only destroy() lets go of."""

from types import SimpleNamespace

from accelerate import Accelerator

EXPECTED = {"destroyed": True}


class Optimizer:
    destroyed = False

    def destroy(self) -> None:
        self.destroyed = True


class Engine:
    def __init__(self, optimizer: Optimizer, stage: int = 2) -> None:
        self.optimizer, self._stage = optimizer, stage

    def zero_optimization_stage(self) -> int:
        return self._stage

    def destroy(self) -> None:
        self.optimizer.destroy()


def probe() -> object:
    accelerator, optimizer = Accelerator(), Optimizer()
    accelerator.deepspeed_engine_wrapped = SimpleNamespace(engine=Engine(optimizer))
    accelerator.free_memory()
    return {"destroyed": optimizer.destroyed}
