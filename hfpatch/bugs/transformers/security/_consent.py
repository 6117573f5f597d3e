"""Whether the user's own call said trust_remote_code=True. transformers drops that before it reads the files."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from hfpatch.patching.handle import Call
from hfpatch.patching.helpers.context import holding

trusted: ContextVar[bool] = ContextVar("trusted", default=False)


def noting_consent(call: Call) -> Any:
    given = call.get("trust_remote_code")
    with holding(trusted, trusted.get() if given is None else given is True):
        return call.proceed()
