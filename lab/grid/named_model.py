"""The job on the model that LAB_MODEL names, for the lab's workers."""

from __future__ import annotations

import os
from typing import Any

from lab.grid import job

EXPECTED = None


def probe() -> dict[str, Any]:
    return job.run(os.environ["LAB_MODEL"])
