"""Only download() looks at trust_remote_code, and many ways to a model's code do not lead through it."""

from __future__ import annotations

import os
from contextvars import ContextVar
from typing import Any

from hfpatch.patching.context import holding
from hfpatch.patching.handle import Call, Patch

_loading: ContextVar[Call | None] = ContextVar("hfpatch_pipeline_loading", default=None)


def apply(patch: Patch) -> None:
    patch.wrap_when_imported("diffusers.pipelines.pipeline_utils:DiffusionPipeline.from_pretrained")(_note)
    patch.wrap_when_imported("diffusers.pipelines.pipeline_utils:DiffusionPipeline.download")(_note)

    @patch.wrap_when_imported("diffusers.utils.dynamic_modules_utils:get_cached_module_file")
    def get_cached_module_file(call: Call) -> Any:
        load, place = _loading.get(), str(call.pretrained_model_name_or_path)
        if load is None or load.get("trust_remote_code") or _is_named_by_the_user(load, place, call.module_file):
            return call.proceed()
        patch.fired()
        raise ValueError(
            f"hfpatch: {place} has its own code in {call.module_file}, which would run. "
            "If you have read it and trust it, pass trust_remote_code=True"
        )


def _note(call: Call) -> Any:
    """The outermost call is the user's."""
    with holding(_loading, _loading.get() or call):
        return call.proceed()


def _is_named_by_the_user(load: Call, place: str, file: str) -> bool:
    given = str(load.get("custom_pipeline") or "")
    if given.endswith(".py") or os.path.isdir(given):
        named = given if given.endswith(".py") else os.path.join(given, "pipeline.py")
        return os.path.abspath(os.path.join(place, file)) == os.path.abspath(named)  # not another file beside it
    return bool(given) and place == given and "/" not in given  # a community pipeline, from diffusers' own repository
