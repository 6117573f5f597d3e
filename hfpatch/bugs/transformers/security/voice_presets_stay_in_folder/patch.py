"""BarkProcessor joins the names in its file of voice presets to a folder unchecked."""

import filecmp
import os
import re
from typing import Any

from hfpatch.bugs._shared.safe_loading.path_traversal import Fence, is_inside
from hfpatch.patching.handle import Call, Patch

_SOURCE = "speaker_embeddings_path.json"
_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def apply(patch: Patch) -> None:
    fence = Fence(patch)

    @patch.wrap("transformers.models.bark.processing_bark:BarkProcessor.from_pretrained")
    def from_pretrained(call: Call) -> Any:
        """save_pretrained() writes its folder's path, so a copy of the model names the original."""
        processor, own = call.proceed(), os.fspath(call.pretrained_processor_name_or_path)
        presets = dict(processor.speaker_embeddings or {})
        folder = str(presets.pop("repo_or_path", "/"))
        if os.path.isdir(folder) and not _REPOSITORY.fullmatch(folder) and not is_inside(own, os.path.abspath(folder)):
            for name in (str(each) for parts in presets.values() for each in parts.values()):
                theirs, ours = os.path.join(folder, name), os.path.join(own, name)
                is_a_copy = os.path.isfile(ours) and os.path.isfile(theirs) and filecmp.cmp(ours, theirs)
                if os.path.exists(theirs) and not is_a_copy:
                    raise fence.refusal(os.path.join(own, _SOURCE), "repo_or_path", folder, "is another folder")
        return processor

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
