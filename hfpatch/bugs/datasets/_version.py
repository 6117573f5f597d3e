"""The installed version, for the differences between releases that no signature shows."""

import datasets
from packaging.version import Version

RELEASE = Version(datasets.__version__).release
