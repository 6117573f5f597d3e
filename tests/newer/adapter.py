"""A pytest plugin with which the newest accelerate's tests run on an old release. SIMULATED_GPUS gives them GPUs.

A test module gets a stand-in for each name that the release lacks. accelerate itself gets nothing, so hfpatch meets
the real release.
"""

import contextlib
import functools
import importlib
import inspect
import os
import types
import unittest

import pytest
import torch

from tests import simgpu
from tests.newer.stand_ins import absent, run_file

GPUS = int(os.environ.get("SIMULATED_GPUS", "0"))
if GPUS:  # before accelerate looks for them. Small, since some tests fill a GPU
    simgpu.install(GPUS, 768 << 20)
torch.OutOfMemoryError = torch.cuda.OutOfMemoryError  # its name in the tests, which are written for a later torch

import accelerate  # noqa: E402
import accelerate.state  # noqa: E402


@contextlib.contextmanager
def _assert_exception(kind, msg=""):
    with pytest.raises(kind) as caught:
        yield
    assert (msg or "") in str(caught.value)


def _launch(function, args=(), num_processes=2):
    if num_processes > 1:
        pytest.skip("it starts processes")
    with accelerate.utils.patch_environment(accelerate_use_cpu="true"):
        function(*args)


# The newest accelerate's helpers for tests, which an old release lacks or has in another form.
_ALWAYS_MET = ("run_first", "require_non_hpu", "require_non_torch_xla", "require_huggingface_suite")
_MET_BY_GPUS = ("non_cpu", "cuda", "cuda_or_xpu", "multi_device", "multi_gpu_or_xpu", "fp16")
_HELPERS = {
    **{name: lambda test: test for name in _ALWAYS_MET},
    **{f"require_{name}": unittest.skipUnless(GPUS, "it needs a GPU") for name in _MET_BY_GPUS},
    "require_cpu": unittest.skipIf(GPUS, "it needs a machine without GPUs"),
    "slow": unittest.skip("it downloads a model"),
    "AccelerateTestCase": unittest.TestCase,
    "DEFAULT_LAUNCH_COMMAND": [],
    "assert_exception": _assert_exception,
    "debug_launcher": _launch,
    "execute_subprocess_async": lambda *args, **kwargs: _launch(None),
    "memory_allocated_func": torch.cuda.memory_allocated,
    "torch_device": "cuda" if GPUS else "cpu",
    "DistributedType": types.SimpleNamespace(**{"XLA": object(), **accelerate.DistributedType.__members__}),
}
# Tests of other things call these in passing.
_IF_ABSENT = {
    "clear_device_cache": lambda **options: None,
    "get_torch_accelerator_backend": lambda: (None, None),
}


def _look_up(module, name):
    if name in _HELPERS:
        return _HELPERS[name]
    if name.startswith("require_"):
        return unittest.skip(f"it needs {name[len('require_') :]}")
    with contextlib.suppress(ImportError, AttributeError):
        return getattr(importlib.import_module(module), name)
    if name.startswith("is_"):
        return lambda *args, **kwargs: False
    return _IF_ABSENT.get(name) or absent(name)


def _import(name, globals=None, locals=None, fromlist=(), level=0):
    if fromlist and name.partition(".")[0] == "accelerate":
        return types.SimpleNamespace(**{each: _look_up(name, each) for each in fromlist})
    return __import__(name, globals, locals, fromlist, level)


class _TestModule(pytest.Module):
    def _getobj(self):
        module = run_file(self.path, _import)
        if module.__name__ == "test_state_checkpointing":  # its worker processes are most of the whole run's time
            module.DataLoader = lambda *args, num_workers=0, **kwargs: torch.utils.data.DataLoader(*args, **kwargs)
        return module


def pytest_pycollect_makemodule(module_path, parent):
    return _TestModule.from_parent(parent, path=module_path)


@pytest.fixture(autouse=True)
def _fresh_state(request):
    torch.manual_seed(0)
    if request.module.__name__ == "test_data_loader":  # an old release's loaders need one to exist
        accelerate.Accelerator()
    yield
    for name in ("AcceleratorState", "PartialState", "GradientState"):
        getattr(getattr(accelerate.state, name, None), "_shared_state", {}).clear()


@pytest.fixture(autouse=True)
def _any_file_format(monkeypatch):
    """The tests of save_state() all name a format, which is not what they are about."""
    save_state = accelerate.Accelerator.save_state
    if "safe_serialization" not in inspect.signature(save_state).parameters:

        @functools.wraps(save_state)
        def in_its_own_format(self, *args, safe_serialization=None, **kwargs):
            return save_state(self, *args, **kwargs)

        monkeypatch.setattr(accelerate.Accelerator, "save_state", in_its_own_format)
