"""Where generate() would give a model of the user's other tokens than it got on its own release."""

from __future__ import annotations

from typing import Any

from hfpatch.bugs._shared.removed_names.real_release import way_to_real_release
from hfpatch.bugs.transformers.old_code._classes import is_foreign
from hfpatch.patching.handle import Call, Patch

_MIXIN = "transformers.generation.utils:GenerationMixin"


def keep(patch: Patch) -> None:
    """The library's own models may belong to new code in the same process, so they get a notice instead."""

    def is_own_decoder(model: Any) -> bool:
        return is_foreign(type(model)) and not model.config.is_encoder_decoder

    if patch.written_for("transformers") == "0":  # code of any age
        return

    if patch.written_before("transformers", "4.38.0"):

        @patch.wrap(f"{_MIXIN}._maybe_initialize_input_ids_for_generation")
        def start(call: Call) -> Any:
            """What was made from `inputs_embeds` began with the start token, and callers cut that off."""
            ids = call.proceed()
            if call.inputs is not None or ids.shape[1] or call.bos_token_id is None or not is_own_decoder(call.self):
                return ids
            patch.fired()
            return ids.new_full((len(ids), 1), int(call.bos_token_id))

    if patch.written_before("transformers", "4.36.0"):

        @patch.wrap(f"{_MIXIN}._get_logits_processor")
        def beams(call: Call) -> Any:
            config = call.generation_config
            if (config.num_beams or 1) > 1 and config.length_penalty != 0 and is_own_decoder(call.self):
                raise ValueError(
                    "hfpatch: beam search no longer counts the prompt in a beam's length, so this model "
                    "would give other tokens, unless length_penalty is 0. " + way_to_real_release(patch, "4.36.0")
                )
            return call.proceed()
