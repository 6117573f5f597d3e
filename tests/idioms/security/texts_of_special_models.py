"""Ordinary texts go through each function whose pattern could be made to stall."""

from pathlib import Path

from transformers import dynamic_module_utils
from transformers.modeling_tf_pytorch_utils import convert_tf_weight_name_to_pt_weight_name
from transformers.models.clvp.number_normalizer import EnglishNormalizer
from transformers.models.donut.processing_donut import DonutProcessor
from transformers.models.gpt_neox_japanese.tokenization_gpt_neox_japanese import SubWordJapaneseTokenizer
from transformers.models.nougat.tokenization_nougat_fast import NougatTokenizerFast

REACHES = [
    "import-scan-is-linear",
    "tf-weight-names-are-bounded",
    "clvp-numbers-are-linear",
    "donut-tags-are-linear",
    "japanese-prices-are-linear",
    "nougat-headings-are-linear",
]
NEEDS = ["transformers >=4.36.0,<5.0.0"]

RECEIPT = "<s_menu><s_nm>Tea</s_nm><s_cnt>2</s_cnt><sep/><s_nm>Bun</s_nm></s_menu><s_paid><cash/></s_paid>"
SOURCE = "import os\nfrom . import x\ntry:\n    import apex\nexcept ImportError:\n    pass\nfrom torch import nn\n"


def run():
    Path("modeling.py").write_text(SOURCE)
    donut, nougat = (cls.__new__(cls) for cls in (DonutProcessor, NougatTokenizerFast))
    return [
        sorted(dynamic_module_utils.get_imports("modeling.py")),
        convert_tf_weight_name_to_pt_weight_name("model/layer_._0/a___b/bias:0", tf_weight_shape=[1])[0],
        EnglishNormalizer()("It cost $1,200.50 on the 22nd"),
        donut.token2json(RECEIPT, added_vocab={"<cash/>": 1}),
        SubWordJapaneseTokenizer({"a": 0}, {}, {}).clean_text("価格は1億2,000万円(税込)、第3版は980円です"),
        nougat.post_process_single("# 2.1 Results"),
    ]
