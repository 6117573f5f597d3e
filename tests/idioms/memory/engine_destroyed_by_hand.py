"""A search destroys each trial's DeepSpeed engine itself, and then calls free_memory()."""

from types import SimpleNamespace

from accelerate import Accelerator

from tests.idioms.harness.calls import counted

REACHES = ["free-memory-releases-deepspeed"]
NEEDS = ["accelerate <0.30.0"]


class Optimizer:
    @counted
    def destroy(self):
        self.hooks = []


def run():
    accelerator, engine = Accelerator(), SimpleNamespace(optimizer=Optimizer())
    accelerator.deepspeed_engine_wrapped = SimpleNamespace(engine=engine)
    engine.optimizer.destroy()
    engine.optimizer = None
    accelerator.free_memory()
    return {"released": accelerator.deepspeed_engine_wrapped is None}
