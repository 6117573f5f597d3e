"""Public models from the Hugging Face Hub, fetched once."""

from __future__ import annotations

import subprocess
from pathlib import Path

from lab.cache import ROOT, environment, once
from lab.environments import stacks, venvs

_DOWNLOAD = """
import sys, huggingface_hub
files = ["*config.json", "model.safetensors", "vocab.json", "merges.txt", "tokenizer.json", "special_tokens_map.json"]
huggingface_hub.snapshot_download(sys.argv[1], allow_patterns=files, local_dir=sys.argv[2])
"""


def downloaded(name: str) -> Path:
    """By a recent client, with the caller's HF_* variables."""

    def download(folder: Path) -> None:
        python = venvs.build(stacks.named()["newest"]).python
        subprocess.run([python, "-c", _DOWNLOAD, name, folder], env=environment(), check=True)

    return once(ROOT / "models" / name, download)
