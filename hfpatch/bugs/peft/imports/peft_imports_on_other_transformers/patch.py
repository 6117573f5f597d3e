"""peft accepts any transformers, but imports classes that only some have. LoRA needs none of them.

Only peft gets the names: other code tries such an import to tell the versions apart.
"""

from hfpatch.bugs._shared.removed_names.import_only import missing_class, names_that_peft_takes
from hfpatch.patching.handle import Patch

_CACHES = {
    "Cache": "transformers>=4.36.0",
    "DynamicCache": "transformers>=4.36.0",
    "EncoderDecoderCache": "transformers>=4.43.0",
    "HybridCache": "transformers>=4.44.0,<5",
}
_FILES_WITH_CACHES = ("peft_model", "tuners/shadow/layers")
_LAYERS, _LAYER = "transformers.modeling_layers", "GradientCheckpointingLayer"


def apply(patch: Patch) -> None:
    patch.only_if(bool(names_that_peft_takes("peft_model.py", "transformers")), "peft is built another way")
    caches = {name: missing_class(name, needed) for name, needed in _CACHES.items()}
    for file in _FILES_WITH_CACHES:
        for name in (each for each in names_that_peft_takes(f"{file}.py", "transformers") if each in caches):
            patch.add(f"transformers:{name}", caches[name], only_for=f"peft.{file.replace('/', '.')}")
    if _LAYER in names_that_peft_takes("tuners/lora/model.py", _LAYERS):
        patch.add(
            f"{_LAYERS}:{_LAYER}", missing_class(_LAYER, "transformers>=4.52.0"), only_for="peft.tuners.lora.model"
        )
