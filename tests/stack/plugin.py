"""The tests of contract/ and bugs/ run inside a stack. Each gets a fork with hfpatch active."""

import gc
import os

os.environ.update(HFPATCH="0", HF_HUB_OFFLINE="1", PYTORCH_NVML_BASED_CUDA_CHECK="1")  # CUDA must survive a fork

import pytest
import torch

import hfpatch
from hfpatch.cli.verify.fresh_memory import fill_fresh_memory_with_nan
from tests.stack import here, sharing
from tests.stack.forks import in_fork

_FOR_ANY_STACK = ("test_contract", "test_invisible")

del os.environ["HFPATCH"]
torch.set_num_threads(1)
assert fill_fresh_memory_with_nan()
if here.has("compile"):
    import torch._dynamo  # once, not in each fork
gc.freeze()  # or each collection in a fork would copy all of the libraries' memory


def pytest_report_header():
    return ", ".join(f"{name} {version}" for name, version in here.INSTALLED.items() if version)


def pytest_ignore_collect(collection_path):
    """Only the tests that follow from the matrix can do without accelerate."""
    is_test = collection_path.name.startswith("test_")
    return (is_test and not here.has("accelerate *") and collection_path.stem not in _FOR_ANY_STACK) or None


def pytest_collection_modifyitems(config, items):
    """Leave out what does not concern this stack."""
    stack, orphans = config.getoption("share_of"), []

    def concerns(item):
        if any("empty parameter set" in mark.kwargs.get("reason", "") for mark in item.iter_markers("skip")):
            return False
        needs = tuple(need for mark in item.iter_markers("needs") for need in mark.args)
        entry = item.callspec.params.get("entry") if hasattr(item, "callspec") else None
        needs += (entry.id,) if entry else ()
        if stack:
            share = item.get_closest_marker("share")
            runners = sharing.runners(needs, share.args[0] if share else "last" if entry else "first")
            orphans.extend([] if runners else [item.nodeid])
            if stack not in runners:
                return False
        return all(map(here.has, needs))

    kept = list(filter(concerns, items))
    if orphans:
        raise pytest.UsageError(f"no stack would run {', '.join(orphans)}")
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = kept


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    def test():
        torch.set_num_threads(
            torch.get_num_threads()
        )  # remakes torch's pool after the fork, which threads would race for
        if not pyfuncitem.get_closest_marker("unpatched"):
            hfpatch.activate(strict=True)
        pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames})

    in_fork(test)
    return True
