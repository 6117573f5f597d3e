"""transformers 5 ignores use_auth_token, and fetches with whatever token the machine has."""

import sys
from typing import Any

from transformers.utils import hub, import_utils

from hfpatch.bugs.transformers.old_code._classes import on_each_subclass
from hfpatch.patching.handle import Call, Patch

# The modules whose classes fetch files in from_pretrained(). Each automatic class of models has its own copy.
_MODULES = (
    *("configuration_utils", "feature_extraction_utils", "generation.configuration_utils", "image_processing_base"),
    *("processing_utils", "tokenization_utils_base", "pipelines", "models.auto.modeling_auto"),
    *(f"models.auto.{each}_auto" for each in ("configuration", "feature_extraction", "image_processing")),
    *(f"models.auto.{each}_auto" for each in ("processing", "tokenization")),
)


def apply(patch: Patch) -> None:
    patch.only_if(hasattr(import_utils, "_LazyModule"), "its packages are not lazy in the known way")

    def fetch(call: Call) -> Any:
        if "use_auth_token" not in call:
            return call.proceed()
        patch.fired()
        # True asks for the machine's token, as the default does, but fails if there is none.
        is_own = call.get("token") is None and call.get("use_auth_token") not in (None, True)
        return call.without("use_auth_token").proceed(**({"token": call.get("use_auth_token")} if is_own else {}))

    wrap, waiting = patch.wrap_later(fetch), {f"transformers.{each}" for each in _MODULES}

    def cover() -> None:
        for name in list(waiting):
            module = sys.modules.get(name)
            if module is not None and not getattr(module.__spec__, "_initializing", False):
                waiting.discard(name)
                wrap.put_on(module, "pipeline")
                for each in list(vars(module).values()):
                    if issubclass(type(each), type) and each.__module__ == name:
                        wrap.put_on(each, "from_pretrained")

    # Importing them all would take seconds.
    @patch.wrap("transformers.utils.import_utils:_LazyModule._get_module")
    def import_lazily(call: Call) -> Any:
        module = call.proceed()
        cover()
        return module

    on_each_subclass(patch, hub.PushToHubMixin, lambda cls: cover())  # for what is imported already, or directly
