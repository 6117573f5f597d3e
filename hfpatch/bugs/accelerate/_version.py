"""The installed version, for the differences between releases that no signature shows."""

import accelerate
from packaging.version import Version

RELEASE = Version(accelerate.__version__).release
