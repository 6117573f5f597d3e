"""Loads public models from the Hub's cache, and again from pickled shards. Prints a digest of each."""

import hashlib
import json
import sys
import tempfile

import torch
from transformers import AutoModel, AutoTokenizer


def digest(source, **options):
    ids = AutoTokenizer.from_pretrained(source, **options)("Pinned releases, 2 of them.").input_ids
    found = hashlib.sha1()
    for name, tensor in AutoModel.from_pretrained(source, **options).state_dict().items():
        found.update(name.encode() + tensor.numpy().tobytes())
    return ids, found.hexdigest()


def main(cache, *names):
    found, options = {}, {"cache_dir": cache, "local_files_only": True}
    for name in names:
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            AutoTokenizer.from_pretrained(name, **options).save_pretrained(folder)
            model = AutoModel.from_pretrained(name, **options)
            model.save_pretrained(folder, safe_serialization=False, max_shard_size="50MB")
            found[name] = [digest(name, **options), digest(folder)]
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
