"""The error for an unknown model type, which is a KeyError or has one behind it."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs.transformers.later_files._versions import INSTALLED
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.models.auto.configuration_auto:AutoConfig.from_pretrained")
    def from_pretrained(call: Call) -> Any:
        try:
            return call.proceed()
        except (KeyError, ValueError) as error:
            cause = error if isinstance(error, KeyError) else error.__context__
            model_type = cause.args[0] if isinstance(cause, KeyError) and len(cause.args) == 1 else None
            first = _first_release_with(model_type) if isinstance(model_type, str) else None
            if first and len(error.args) == 1:
                patch.acted()
                note = (
                    f"hfpatch: {call.pretrained_model_name_or_path}/config.json has model_type={model_type}, which"
                    f" {INSTALLED} has no code for. It needs transformers {first} or later."
                )
                # Code that catches a KeyError reads the key from its first argument.
                error.args = (*error.args, note) if error is cause else (f"{note}\n{error.args[0]}",)
            raise


def _first_release_with(model_type: str) -> str | None:
    from hfpatch.bugs.transformers._model_types import ADDED

    return next((release for release, added in ADDED.items() if model_type in added.split()), None)
