def pytest_addoption(parser):
    parser.addoption("--share-of", metavar="STACK", help="only this stack's share, when all stacks are run")
