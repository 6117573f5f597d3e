"""The selected tests say which runs they need, and all of those are made at once."""

import os

import pytest

from lab.environments import venvs
from tests.idioms.harness import stacks
from tests.idioms.harness.launch import Order, run_all

_TOOLS = ("cloudpickle", "dill")
_REPORTS = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--against", metavar="CHECKOUT", type=os.path.abspath, help="use the hfpatch in that folder")


def pytest_collection_modifyitems(config, items):
    if config.getoption("against"):  # measuring the reach needs this checkout's internals
        items[:] = [item for item in items if item.originalname != "test_default_patch_is_reached"]


@pytest.fixture(scope="session")
def outcomes(request):
    """A function from an idiom and a stack to its runs without and with hfpatch."""
    wanted = {}
    for item in request.session.items:
        for idiom, stack in item.callspec.params.get("runs", ()) if hasattr(item, "callspec") else ():
            wanted.setdefault(stack, {})[idiom.name] = idiom.program
    against = request.config.getoption("against")
    orders = {
        name: Order(venvs.build(stacks.STACKS[name], _TOOLS), stacks.imports(name), [*each.values()], against=against)
        for name, each in wanted.items()
    }
    reports = request.config.stash[_REPORTS] = run_all(orders)

    def of(idiom, stack):
        if "error" in reports[stack]:
            pytest.fail(f"the stack {stack} gave no results:\n{reports[stack]['error']}", pytrace=False)
        return reports[stack]["runs"][idiom.name]

    return of


def pytest_terminal_summary(terminalreporter, config):
    reports = {name: each for name, each in config.stash.get(_REPORTS, {}).items() if "runs" in each}
    costs = {f"importing {name}": each["import seconds"] for name, each in reports.items()}
    for stack, report in reports.items():
        for name, runs in report["runs"].items():
            costs[f"{name}-{stack}"] = sum(run.get("seconds", 0) for run in runs)
    if costs:
        dearest = ", ".join(f"{name} {costs[name]:.1f}" for name in sorted(costs, key=costs.get, reverse=True)[:10])
        terminalreporter.write_line(f"{sum(os.times()[:4]):.0f} CPU-seconds. The most: {dearest}")
