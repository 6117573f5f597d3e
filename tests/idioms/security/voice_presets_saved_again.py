"""Bark's voice presets have a folder in their names, such as v2/en_speaker_0."""

import shutil
from pathlib import Path

import numpy
from transformers.models.bark.processing_bark import BarkProcessor

from tests.idioms.security._files import fast_tokenizer, write

REACHES = ["voice-presets-stay-in-folder"]
NEEDS = ["transformers >=4.31.0"]


def run():
    fast_tokenizer("bark")
    for folder in ("bark", "again"):
        Path(folder, "speaker_embeddings", "v2").mkdir(parents=True)
    numpy.save("bark/speaker_embeddings/v2/voice.npy", numpy.arange(3))
    parts = dict.fromkeys(("semantic_prompt", "coarse_prompt", "fine_prompt"), "speaker_embeddings/v2/voice.npy")
    write("bark/speaker_embeddings_path.json", {"repo_or_path": "bark", "v2/en_speaker_0": parts})
    BarkProcessor.from_pretrained("bark").save_pretrained("again")
    shutil.copytree("again", "copy")  # whose presets name the folder "again"
    return BarkProcessor.from_pretrained("copy")._load_voice_preset("v2/en_speaker_0")["fine_prompt"].tolist()
