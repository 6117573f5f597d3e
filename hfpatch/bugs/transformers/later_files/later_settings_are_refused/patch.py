"""What no patch can translate must not pass in silence."""

from typing import Any

from hfpatch.bugs.transformers._version import RELEASE
from hfpatch.bugs.transformers.later_files._configs import exceeds_window, library_models, note_original_version
from hfpatch.bugs.transformers.later_files._generation import SETTINGS, keep_unknown_settings, unknown_settings
from hfpatch.bugs.transformers.later_files._rope import is_held_back
from hfpatch.bugs.transformers.later_files._versions import INSTALLED, is_later
from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.stages import Nesting

_REFUSED = ("token_healing", "dola_layers", "watermarking_config")


def apply(patch: Patch) -> None:
    def refuse(model: Any, file: str, key: str, value: Any, first: str) -> ValueError:
        from hfpatch.bugs._shared.newer_files.refusals import refusal

        patch.acted()
        path = "/".join(filter(None, (str(getattr(model.config, "_name_or_path", "")), file)))
        names = {"installed": INSTALLED, "first": f"transformers {first}", "patch_id": "later-settings-are-refused"}
        return refusal(path, key, value, **names)

    @patch.wrap("transformers.modeling_utils:PreTrainedModel.post_init", stage=Nesting.OUTER)
    def post_init(call: Call) -> Any:
        config = call.self.config
        for model in library_models(call.self) if is_later(vars(config)) or is_held_back(config) else ():
            from hfpatch.bugs.transformers.later_files.later_settings_are_refused.settings import (
                ignored_dropouts,
                unhonoured,
            )

            for key, value, first in unhonoured(model, config):
                raise refuse(call.self, "config.json", key, value, first)
            if _lacks_windows(model):
                note_original_version(config)
                measuring.put_on(type(model), "forward")
            for key, first in ignored_dropouts(model.config):
                patch.warn_once(f"training ignores {key} in config.json, which needs transformers {first} or later")
        return call.proceed()

    def forward(call: Call) -> Any:
        """Up to the window's length, all layers see the same."""
        if exceeds_window(call) and _lacks_windows(call.self):
            raise refuse(call.self, "config.json", "layer_types", call.self.config.layer_types, "4.53.0")
        return call.proceed()

    def get_logits_processor(call: Call) -> Any:
        config = call.generation_config
        for key, value in unknown_settings(vars(config)).items():
            if key == "token_healing" or (key == "dola_layers" and config.num_beams == 1):
                raise refuse(call.self, "generation_config.json", key, value, SETTINGS[key])
            if key == "watermarking_config" and "ngram_len" in value:
                raise refuse(call.self, "generation_config.json", key, value, "4.46.0")
        return call.proceed()

    def prepare() -> None:
        from transformers.generation.utils import GenerationMixin

        generating.put_on(GenerationMixin, "_get_logits_processor")

    measuring, generating = patch.wrap_later(forward), patch.wrap_later(get_logits_processor)
    if RELEASE < (4, 43):
        keep_unknown_settings(patch, _REFUSED, prepare)


def _lacks_windows(model: Any) -> bool:
    """Whether some layers should have a sliding window and others not."""
    layers = vars(model.config).get("layer_types") or ()
    return RELEASE < (4, 53) and type(model).__name__ == "Qwen2Model" and "sliding_attention" in layers
