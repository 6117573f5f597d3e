"""The installed version, for the differences between releases that no signature shows."""

import peft
from packaging.version import Version

RELEASE = Version(peft.__version__).release
