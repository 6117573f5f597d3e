"""Old code reads a legacy index for RAG, a cached corpus for Transformer-XL, and a config by its URL."""

import json
import pickle
import tempfile
from pathlib import Path
from unittest import mock

import torch
from transformers import PretrainedConfig
from transformers.models.rag.retrieval_rag import LegacyIndex
from transformers.models.transfo_xl.tokenization_transfo_xl import TransfoXLCorpus, get_lm_corpus
from transformers.utils import hub

REACHES = ["rag-index-runs-no-code", "transfo-xl-vocabulary-runs-no-code", "download-uses-private-file"]
NEEDS = ["transformers <4.30.0"]


def serve(url, file, **options):
    file.write(json.dumps({"size": 7}).encode())


def run():
    Path(LegacyIndex.PASSAGE_FILENAME).write_bytes(pickle.dumps({"1": ("text", "title")}))
    corpus = TransfoXLCorpus.__new__(TransfoXLCorpus)  # its tokenizer would need sacremoses
    corpus.train = torch.arange(4)
    Path("cache.pt").touch()
    torch.save(corpus, "cache.pkl")
    with tempfile.TemporaryDirectory() as tempfile.tempdir, mock.patch.object(hub, "http_get", serve):
        config = PretrainedConfig.from_pretrained("http://localhost/config.json")
    tempfile.tempdir = None
    found = LegacyIndex(1, ".").passages, get_lm_corpus(".", "ptb").train, config.size
    Path("cache.pkl").unlink()  # an object in a file cannot be compared
    return found
