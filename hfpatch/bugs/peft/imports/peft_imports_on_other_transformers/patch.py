"""peft accepts any transformers, but imports classes that only some have. LoRA needs none of them.

The names exist only while peft is imported: other code tries such an import to tell the versions apart.
"""

from __future__ import annotations

import importlib.util
import sys
from typing import Any

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.stand_ins import missing_class, names_that_peft_takes, peft_is_importing

_CACHES = {
    "Cache": "transformers>=4.36.0",
    "DynamicCache": "transformers>=4.36.0",
    "EncoderDecoderCache": "transformers>=4.43.0",
    "HybridCache": "transformers>=4.44.0,<5",
}
_LAYERS, _LAYER = "transformers.modeling_layers", "GradientCheckpointingLayer"


def apply(patch: Patch) -> None:
    exported = sys.modules["transformers"].__all__  # hasattr would import each that exists
    lacking = (_CACHES.keys() - exported).intersection(names_that_peft_takes("peft_model.py", "transformers"))
    stand_ins = {name: missing_class(name, _CACHES[name]) for name in lacking}
    if stand_ins:
        # Not set on the module: transformers replaces that with a new one when its processors are first imported.
        @patch.wrap("transformers.utils.import_utils:_LazyModule.__getattr__")
        def look_up(call: Call) -> Any:
            is_for_peft = call.name in stand_ins and call.self.__name__ == "transformers" and peft_is_importing()
            return stand_ins[call.name] if is_for_peft else call.proceed()

    if _LAYER in names_that_peft_takes("tuners/lora/model.py", _LAYERS) and not importlib.util.find_spec(_LAYERS):
        patch.add_module(_LAYERS, {"__getattr__": _layer_for_peft})
    patch.only_if(bool(patch.changes), "transformers has all that peft imports")
    patch.fired()


def _layer_for_peft(name: str) -> type:
    if name != _LAYER or not peft_is_importing():
        raise AttributeError(f"module {_LAYERS!r} has no attribute {name!r}")
    return missing_class(_LAYER, "transformers>=4.52.0")
