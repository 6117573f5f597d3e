"""Files as people have them: in the Hub's cache, and with the paths of the machine that saved them."""

import json
from pathlib import Path


def write(file, entries):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(json.dumps(entries))


def edit(file, **entries):
    write(file, {**json.loads(Path(file).read_text()), **entries})


def move_to_hub_cache(folder, repository):
    """Each file becomes a link that leads out of its snapshot. Returns the snapshot."""
    root = Path("cache", f"models--{repository.replace('/', '--')}")
    snapshot = root / "snapshots" / ("0" * 40)
    for each in (snapshot, root / "blobs", root / "refs"):
        each.mkdir(parents=True)
    (root / "refs" / "main").write_text(snapshot.name)
    for file in sorted(Path(folder).iterdir()):
        file.rename(root / "blobs" / file.name)
        (snapshot / file.name).symlink_to(f"../../blobs/{file.name}")
    return str(snapshot)


def fast_tokenizer(folder, **settings):
    from transformers import PreTrainedTokenizerFast

    model = {"type": "BPE", "vocab": {"a": 0, "b": 1}, "merges": []}
    write(f"{folder}/tokenizer.json", {"version": "1.0", "added_tokens": [], "model": model})
    write(f"{folder}/tokenizer_config.json", {"tokenizer_class": "PreTrainedTokenizerFast", **settings})
    return PreTrainedTokenizerFast.from_pretrained(folder)
