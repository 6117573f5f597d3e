"""BarkProcessor joins the names in its file of voice presets to a folder unchecked."""

from __future__ import annotations

import os
from typing import Any

from hfpatch.patching.handle import Call, Patch
from hfpatch.patching.helpers.folders import Fence

_SOURCE = "speaker_embeddings_path.json"


def apply(patch: Patch) -> None:
    fence = Fence(patch, "voice-presets-stay-in-folder")

    @patch.wrap("transformers.models.bark.processing_bark:BarkProcessor._load_voice_preset")
    def load_voice_preset(call: Call) -> Any:
        presets = call.self.speaker_embeddings
        for part, name in presets[call.voice_preset].items():
            fence.check(_SOURCE, f"{call.voice_preset}.{part}", str(name), presets.get("repo_or_path", "/"))
        return call.proceed()

    @patch.wrap("transformers.models.bark.processing_bark:BarkProcessor.save_pretrained")
    def save_pretrained(call: Call) -> Any:
        folder = os.path.join(call.save_directory, call.speaker_embeddings_directory)
        for preset, parts in (call.self.speaker_embeddings or {}).items():
            for part in () if preset == "repo_or_path" else parts:
                fence.check(_SOURCE, "a preset to be saved as the file", f"{preset}_{part}.npy", folder)
        return call.proceed()
