"""load_custom_generate() trusts any local folder, and from 4.57 copies a repository's code before it asks."""

import os
from typing import Any

from transformers.dynamic_module_utils import resolve_trust_remote_code
from transformers.utils.hub import cached_file

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.patching.handle import Call, Patch

_FILE = "custom_generate/generate.py"
_WHERE_TO_LOOK = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "token", "repo_type")


def apply(patch: Patch) -> None:
    @patch.wrap("transformers.generation.utils:GenerationMixin.load_custom_generate")
    def load_custom_generate(call: Call) -> Any:
        source = call.pretrained_model_name_or_path
        if call.trust_remote_code or not _is_unguarded(call):
            return call.proceed()
        patch.fired()
        message = f"hfpatch: `{source}` has {_FILE}, which would run and take the place of `generate`."
        resolve_trust_remote_code(
            call.trust_remote_code, source, has_local_code=False, has_remote_code=True, error_message=message
        )
        return call.proceed(trust_remote_code=True)


def _is_unguarded(call: Call) -> bool:
    source = str(call.pretrained_model_name_or_path)
    if os.path.exists(source):
        # from_pretrained() always passes a subfolder. A caller of generate() has named the code itself.
        needs_consent = "subfolder" in call or RELEASE >= (5, 12)
        return needs_consent and os.path.exists(os.path.join(source, _FILE))
    if RELEASE < (4, 57):
        return False
    try:  # in place of the library's own request, so a model without the file costs no second one
        cached_file(source, _FILE, **{name: call.get(name) for name in _WHERE_TO_LOOK if name in call})
    except OSError as error:
        raise OSError(f"`{source}` has no {_FILE}, so there is no custom generate function to load.") from error
    return True
