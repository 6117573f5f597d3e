"""Whether the user's own call said trust_remote_code=True. transformers drops that before it reads the files."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.context import holding
from hfpatch.patching.helpers.submodules import wrap_when_imported

trusted: ContextVar[bool] = ContextVar("trusted", default=False)


def note_consent(patch: Patch) -> None:
    wrap = wrap_when_imported(patch)

    @wrap("transformers.models.auto.configuration_auto:AutoConfig.from_pretrained")
    @wrap("transformers.configuration_utils:PretrainedConfig.from_pretrained")
    @wrap("transformers.modeling_utils:PreTrainedModel.from_pretrained")
    def from_pretrained(call: Call) -> Any:
        given = call.get("trust_remote_code")
        with holding(trusted, trusted.get() if given is None else given is True):
            return call.proceed()
