"""These tests run inside a stack, on whatever releases it holds. Each gets a fork with hfpatch active."""

import gc
import os

os.environ.update(HFPATCH="0", HF_HUB_OFFLINE="1", PYTORCH_NVML_BASED_CUDA_CHECK="1")  # CUDA must survive a fork

import pytest
import torch

import hfpatch
from tests.stack import here
from tests.stack.forks import in_fork

del os.environ["HFPATCH"]
torch.set_num_threads(1)
if "compile" in here.FEATURES:
    import torch._dynamo  # once, not in each fork
gc.freeze()  # or each collection in a fork would copy all of the libraries' memory


def pytest_addoption(parser):
    parser.addoption("--only", default="", help="only the tests of these patches, separated by commas")


def pytest_report_header():
    return ", ".join(f"{name} {version}" for name, version in {**here.VERSIONS, "torch": torch.__version__}.items())


def pytest_collection_modifyitems(config, items):
    """Leave out what does not concern this stack. Each patch concerns a named stack or gets an extra one."""
    only = set(filter(None, config.getoption("only").split(",")))

    def concerns(item):
        if any("empty parameter set" in mark.kwargs.get("reason", "") for mark in item.iter_markers("skip")):
            return False
        needs = [need for mark in item.iter_markers("needs") for need in mark.args]
        entry = item.callspec.params.get("entry") if hasattr(item, "callspec") else None
        return all(map(here.has, needs)) and (not only or bool(only & {*needs, getattr(entry, "id", "")}))

    config.hook.pytest_deselected(items=[item for item in items if not concerns(item)])
    items[:] = filter(concerns, items)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    def test():
        if not pyfuncitem.get_closest_marker("unpatched"):
            hfpatch.activate(strict=True)
        pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames})

    in_fork(test)
    return True
