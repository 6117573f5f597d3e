from types import SimpleNamespace

import pytest
from accelerate import Accelerator

import hfpatch
from hfpatch.bugs.accelerate.memory.free_memory_releases_deepspeed.probe import Engine, Optimizer

pytestmark = pytest.mark.needs("free-memory-releases-deepspeed")


def freed(stage):
    accelerator, engine = Accelerator(), Engine(Optimizer(), stage)
    accelerator.deepspeed_engine_wrapped = SimpleNamespace(engine=engine)
    accelerator.free_memory()
    return engine, engine.optimizer


def test_an_engine_that_is_still_held_goes_on_working():
    engine, optimizer = freed(stage=2)
    assert not optimizer.destroyed
    del engine
    assert optimizer.destroyed


def test_zero_3_is_released_only_on_request(caplog):
    assert not freed(stage=3)[1].destroyed
    assert "HFPATCH_ENABLE=free-memory-releases-deepspeed" in caplog.text
    hfpatch.activate(enable="free-memory-releases-deepspeed", strict=True)
    assert freed(stage=3)[1].destroyed
