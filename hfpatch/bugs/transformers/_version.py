"""The installed version, for the differences between releases that no signature shows."""

import transformers
from packaging.version import Version

RELEASE = Version(transformers.__version__).release
