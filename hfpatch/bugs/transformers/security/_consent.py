"""Whether the user's own call said trust_remote_code=True. transformers drops that before it reads the files."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from hfpatch.bugs._shared.from_pretrained import FROM_PRETRAINED, FromPretrained
from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

trusted: ContextVar[bool] = ContextVar("trusted", default=False)


def note_consent(patch: Patch) -> None:
    @patch.wrap_when_imported("transformers.models.auto.configuration_auto:AutoConfig.from_pretrained")
    @patch.wrap_when_imported("transformers.configuration_utils:PretrainedConfig.from_pretrained")
    @patch.wrap_when_imported(FROM_PRETRAINED, stage=FromPretrained.OBSERVER)
    def from_pretrained(call: Call) -> Any:
        given = call.get("trust_remote_code")
        with holding(trusted, trusted.get() if given is None else given is True):
            return call.proceed()
