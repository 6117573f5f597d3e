"""dispatch_model() moves a bitsandbytes model onto its one device with .to(), which an older transformers refuses."""

import sys
from importlib import metadata
from typing import Any

from packaging.version import Version

from hfpatch.bugs.accelerate._dispatch import DISPATCH, Dispatch
from hfpatch.patching.handle import Call, Patch


def apply(patch: Patch) -> None:
    @patch.wrap(DISPATCH, stage=Dispatch.ARGUMENTS)
    def dispatch_model(call: Call) -> Any:
        devices = set(call.device_map.values())
        if call.force_hooks or len(devices) != 1 or "disk" in devices or not _refuses_to_move(call.model):
            return call.proceed()
        patch.fired()
        return call.proceed(force_hooks=True)  # as every accelerate before 1.2.0 does for such a model


def _refuses_to_move(model: Any) -> bool:
    eight_bit = getattr(model, "is_loaded_in_8bit", False)
    marked = eight_bit or getattr(model, "is_loaded_in_4bit", False)
    if getattr(model, "quantization_method", "bitsandbytes" if marked else None) != "bitsandbytes":
        return False
    library = sys.modules.get("transformers.modeling_utils")
    if library is None or getattr(model.to, "__globals__", None) is not vars(library):  # the user has replaced it
        return False
    transformers = Version(sys.modules["transformers"].__version__).release
    if transformers < (4, 45) or (eight_bit and transformers < (5,)):
        return True
    return transformers < (5,) and Version(metadata.version("bitsandbytes")) < Version("0.43.2")
