def pytest_addoption(parser):
    parser.addoption("--share-of", metavar="STACK", help="only this stack's share, when all stacks are run")
    parser.addoption("--quick", action="store_true", help="only what `python -m lab test` runs")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
