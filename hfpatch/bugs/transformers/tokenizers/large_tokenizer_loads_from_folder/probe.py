import json
from pathlib import Path

from tokenizers import Tokenizer, models
from tokenizers.pre_tokenizers import Whitespace
from transformers import PreTrainedTokenizerFast

from hfpatch.bugs._shared.probing.folders import folder

EXPECTED = [7, 100_000]


def probe() -> object:
    raw, saved = Tokenizer(models.WordLevel({str(each): each for each in range(100_001)}, "0")), Path(folder())
    raw.pre_tokenizer = Whitespace()
    raw.save(str(saved / "tokenizer.json"))
    (saved / "config.json").write_text(json.dumps({"model_type": "gpt2", "transformers_version": "4.25.1"}))
    return PreTrainedTokenizerFast.from_pretrained(str(saved)).encode("7 100000")
