"""One folder for each bug, as LIBRARY/TOPIC/ID: README.md, patch.py and probe.py. Modules with _ are shared."""
