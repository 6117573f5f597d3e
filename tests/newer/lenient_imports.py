"""A pytest plugin with which the newest tests of peft and datasets run on an old release."""

import contextlib
import importlib
import os
import random
import re
import sys
import types
from pathlib import Path

import numpy
import pytest
import torch

from tests.newer.stand_ins import absent, run_file

# From datasets' helpers for tests, which its source distribution lacks.
_ALWAYS_MET = ("require_torch", "require_not_windows", "require_numpy1_on_windows", "require_dill_gt_0_3_2")
_HELPERS = {
    **{name: lambda test: test for name in _ALWAYS_MET},
    "assert_arrow_memory_doesnt_increase": contextlib.nullcontext,
    "get_backend": lambda: ("cpu", 1, None),
}


def _look_up(module, name):
    with contextlib.suppress(ImportError, AttributeError):
        return getattr(importlib.import_module(module), name)
    with contextlib.suppress(ImportError):
        return importlib.import_module(f"{module}.{name}")
    if name.startswith("require_"):
        return pytest.mark.skip(f"it needs {name[len('require_') :]}")
    if name.startswith("is_"):
        return False if "_ge_" in name else lambda *args, **kwargs: False
    return absent(name)


def _import(name, globals=None, locals=None, fromlist=(), level=0):
    if not fromlist:
        return __import__(name, globals, locals, fromlist, level)
    for each in ([name] if name else fromlist) if level else ():
        file = Path(globals["__file__"]).with_name(f"{each}.py")
        if file.exists() and each not in sys.modules:
            run_file(file, _import)
    found = {each: _HELPERS.get(each) or (_look_up(name, each) if name else sys.modules[each]) for each in fromlist}
    return types.SimpleNamespace(**found)


class _TestModule(pytest.Module):
    def _getobj(self):
        return run_file(self.path, _import, drops_cases=True)


def pytest_pycollect_makemodule(module_path, parent):
    return _TestModule.from_parent(parent, path=module_path)


def pytest_collection_modifyitems(items):
    items[:] = [each for each in items if re.search(os.environ["SELECTED_TESTS"], each.nodeid)]


@pytest.fixture(autouse=True)
def _seeded():
    for seed in (random.seed, numpy.random.seed, torch.manual_seed):
        seed(0)
