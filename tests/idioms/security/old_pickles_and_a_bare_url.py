"""Old code reads a legacy index for RAG, a vocabulary for Transformer-XL, and a config by its URL."""

import json
import pickle
import tempfile
from collections import OrderedDict
from pathlib import Path
from unittest import mock

from transformers import PretrainedConfig
from transformers.models.rag.retrieval_rag import LegacyIndex
from transformers.models.transfo_xl import tokenization_transfo_xl as transfo_xl
from transformers.utils import hub

REACHES = ["rag-index-runs-no-code", "transfo-xl-vocabulary-runs-no-code", "download-uses-private-file"]
NEEDS = ["transformers <4.30.0"]


def serve(url, file, **options):
    file.write(json.dumps({"size": 7}).encode())


def run():
    Path(LegacyIndex.PASSAGE_FILENAME).write_bytes(pickle.dumps(OrderedDict({"1": ("text", "title")})))
    vocabulary = {"idx2sym": ["<unk>", "a"], "sym2idx": OrderedDict({"<unk>": 0, "a": 1}), "unk_idx": 0}
    Path("vocab.pkl").write_bytes(pickle.dumps(vocabulary))
    with mock.patch.dict(vars(transfo_xl), sm=mock.Mock(), requires_backends=mock.Mock()):  # for sacremoses
        tokenizer = transfo_xl.TransfoXLTokenizer(pretrained_vocab_file="vocab.pkl")
    with tempfile.TemporaryDirectory() as tempfile.tempdir, mock.patch.object(hub, "http_get", serve):
        config = PretrainedConfig.from_pretrained("http://localhost/config.json")
    tempfile.tempdir = None
    return LegacyIndex(1, ".").passages, tokenizer.get_vocab(), config.size
