"""What stands in for a slow pattern gives the installed version's results, on random texts."""

import importlib
import operator
import random
from unittest import mock

import pytest

import hfpatch
from hfpatch.bugs.transformers.security._probing import model_folder
from tests.stack import here

pytestmark = pytest.mark.share("ends")


def bare(module, name):
    cls = getattr(importlib.import_module(f"transformers.models.{module}"), name)
    return cls.__new__(cls)


def donut():
    processor = bare("donut.processing_donut", "DonutProcessor")
    return lambda text: processor.token2json(text, added_vocab={"<c/>": 0})


def japanese():
    tokenizer = bare("gpt_neox_japanese.tokenization_gpt_neox_japanese", "SubWordJapaneseTokenizer")
    tokenizer.__init__({"a": 0}, {}, {})
    return lambda text: tokenizer.clean_text(text)


def clvp():
    normalizer = bare("clvp.number_normalizer", "EnglishNormalizer")
    normalizer.__init__()
    return normalizer.normalize_numbers


def marian():
    return lambda text: bare("marian.tokenization_marian", "MarianTokenizer").remove_language_code(text)


def nougat():
    module = importlib.import_module("transformers.models.nougat.tokenization_nougat_fast")
    module.nltk, module.ratio = mock.MagicMock(), operator.eq  # from optional packages
    return lambda text: bare("nougat.tokenization_nougat_fast", "NougatTokenizerFast").post_process_single(text)


def imports():
    module, file = importlib.import_module("transformers.dynamic_module_utils"), model_folder() / "modeling.py"

    def scan(source):
        file.write_text(source)
        try:
            return sorted(getattr(module, "get_imports", module.check_imports)(str(file)))
        except ImportError as error:
            return sorted(str(error).split("`")[1].split())

    return scan


PIECES = {
    "clvp-numbers-are-linear": (clvp, f"1|20|.5|.|1,0|st|th|£| |a|{'7' * 300}"),
    "donut-tags-are-linear": (donut, "<s_a>|</s_a>|<s_b>|</s_b>|<S_A>|<s_|>|<sep/>|<c/>|x| |\n"),
    "japanese-prices-are-linear": (japanese, "0|1|20|,000|,|億|万|千|円|ドル|ユーロ|(税込)|+tax|a|\uff13"),
    "marian-language-code-is-linear": (marian, ">>|<<|>|<|de| |\n"),
    "nougat-headings-are-linear": (
        nougat,
        "\n# |\n## |1.2.3.4.5.6.7.8.9.1.2.3| |\n|Text|.|" + "\n# 1.2.3.4.5.6.7.8.9.1.2.3 Results" * 3,
    ),
    "import-scan-is-linear": (
        imports,
        "try:|try:\n|except:|except E:|\n|\n|  |import a\n|import b.c\n|from d import e\n|from .f import g\n"
        "|if is_flash_attn_2_available():\n|from flash_attn import h\n",
    ),
}


@pytest.mark.parametrize("patch_id", [pytest.param(each, marks=pytest.mark.needs(each)) for each in PIECES])
def test_the_results_are_the_same(patch_id, count=300):
    make, pieces = PIECES[patch_id]
    draw, read = random.Random(0), make()
    texts = ["".join(draw.choices(pieces.split("|"), k=draw.randrange(12))) for _ in range(count)]
    texts = [text for text in texts if "31.2" not in text]  # a longer number would stall the original
    patched = list(map(read, texts))
    assert here.record(patch_id).fired
    hfpatch.deactivate()
    assert [text for text, found in zip(texts, patched) if read(text) != found] == []
