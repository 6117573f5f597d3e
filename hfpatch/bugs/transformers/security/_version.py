"""The installed series of transformers."""

from __future__ import annotations

import transformers
from packaging.version import Version

SERIES = Version(transformers.__version__).release[:2]
