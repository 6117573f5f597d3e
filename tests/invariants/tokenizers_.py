"""A loaded tokenizer gives the ids and the text of its own tokenizer.json, under each class that such files name."""

import functools
import json
import tempfile
from pathlib import Path

import transformers
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from tests.invariants.verdicts import DoesNotApply, require

CORPUS = ["Two red boats, and 12345 blue boats.", "Café au lait\nfor  two", "def row(boats): return 2023"] * 3
TEXTS = [*CORPUS[:3], " two boats", "Red 1234567!", "ﬁne 🚣"]
_SPECIAL = ["<unk>", "<s>", "</s>", "<pad>"]
_NAMES = dict(zip(("unk_token", "bos_token", "eos_token", "pad_token"), _SPECIAL))
_WORDS = r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"


def _trained(model, trainer, **steps):
    raw = Tokenizer(model)
    for name, step in steps.items():
        setattr(raw, name, step)
    raw.train_from_iterator(CORPUS, trainer)
    return raw


def _bpe_trainer(**options):
    return trainers.BpeTrainer(vocab_size=400, special_tokens=_SPECIAL, show_progress=False, **options)


def byte_level(*before):
    """As GPT-2's. With a step before, as that of StarCoder, Llama 3 or DeepSeek."""
    last = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not before)
    steps = pre_tokenizers.Sequence([*before, last]) if before else last
    trainer = _bpe_trainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
    return _trained(models.BPE(), trainer, pre_tokenizer=steps, decoder=decoders.ByteLevel())


def own_pattern():
    return byte_level(pre_tokenizers.Split(Regex(_WORDS), "isolated"))


def as_sentencepiece():
    """As Llama 2's."""
    if not hasattr(normalizers, "Prepend"):
        raise DoesNotApply
    marks = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    text = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    raw = _trained(models.BPE(unk_token="<unk>"), _bpe_trainer(max_token_length=4), normalizer=marks, decoder=text)
    entries = json.loads(raw.to_str())
    vocabulary = entries["model"]["vocab"]
    vocabulary.update({f"<0x{each:02X}>": len(vocabulary) + each for each in range(256)})
    entries["model"].update(byte_fallback=True, fuse_unk=True)
    return Tokenizer.from_str(json.dumps(entries))


def word_piece():
    trainer = trainers.WordPieceTrainer(vocab_size=200, special_tokens=_SPECIAL, show_progress=False)
    steps = {"normalizer": normalizers.BertNormalizer(), "pre_tokenizer": pre_tokenizers.BertPreTokenizer()}
    return _trained(models.WordPiece(unk_token="<unk>"), trainer, decoder=decoders.WordPiece(), **steps)


def unigram():
    pieces = ["<pad>", "</s>", "<unk>", "<s>", "▁", "▁boats", "▁two", "ne", *sorted(set("".join(CORPUS)) - {" ", "\n"})]
    raw = Tokenizer(models.Unigram([(each, -1.0 - 0.01 * n) for n, each in enumerate(pieces)], 2))
    raw.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Replace(Regex(r"\s+"), " ")])
    raw.pre_tokenizer, raw.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    raw.add_special_tokens(_SPECIAL)
    return raw


def large():
    raw = Tokenizer(
        models.WordLevel({word: n for n, word in enumerate([*_SPECIAL, *map(str, range(100_100))])}, "<unk>")
    )
    raw.pre_tokenizer = pre_tokenizers.Whitespace()
    raw.add_special_tokens(_SPECIAL)
    return raw


_BERT = {"cls_token": "<s>", "sep_token": "</s>", "mask_token": "<pad>"}
# The file, the class that it names, the model type beside it, what goes round a text, and more of its config.
CASES = [
    (byte_level, "GPT2Tokenizer", "gpt2", "$A", {}),
    (byte_level, "RobertaTokenizer", "roberta", "<s> $A </s>", _BERT),
    (byte_level, "BartTokenizer", "bart", "<s> $A </s>", _BERT),
    (byte_level, "LlamaTokenizerFast", "llama", "<s> $A", {"add_bos_token": True, "legacy": True}),
    (own_pattern, "GPT2Tokenizer", "llama", "$A", {}),
    (own_pattern, "GPT2Tokenizer", "gpt2", "$A", {}),
    (own_pattern, "LlamaTokenizerFast", "llama", "<s> $A", {"add_bos_token": True, "legacy": True}),
    (own_pattern, "LlamaTokenizerFast", "qwen2", "<s> $A", {"add_bos_token": True, "legacy": True}),
    (own_pattern, "PreTrainedTokenizerFast", "llama", "<s> $A", {}),
    (own_pattern, "PreTrainedTokenizerFast", "mistral", "<s> $A", {}),
    (own_pattern, "Qwen2Tokenizer", "qwen2", "$A", {}),
    (as_sentencepiece, "LlamaTokenizer", "llama", "<s> $A", {"add_bos_token": True}),
    (as_sentencepiece, "LlamaTokenizer", "mistral", "<s> $A", {"add_bos_token": True, "legacy": True}),
    (word_piece, "BertTokenizer", "bert", "<s> $A </s>", {**_BERT, "do_lower_case": True}),
    (word_piece, "DistilBertTokenizer", "distilbert", "<s> $A </s>", {**_BERT, "do_lower_case": True}),
    (unigram, "T5Tokenizer", "t5", "$A </s>", {"extra_ids": 0}),
    (large, "PreTrainedTokenizerFast", "qwen2", "$A", {}),
]


def check(make, name, model_type, template, more):
    if model_type not in transformers.CONFIG_MAPPING:
        raise DoesNotApply
    raw, folder = make(), Path(tempfile.mkdtemp())
    around = [(each, raw.token_to_id(each)) for each in ("<s>", "</s>")]
    raw.post_processor = processors.TemplateProcessing(single=template, special_tokens=around)
    if name.startswith(("Roberta", "Bart")):
        raw.post_processor = processors.RobertaProcessing(*around[::-1], add_prefix_space=False)
    raw.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": name, "clean_up_tokenization_spaces": False, **_NAMES, **more}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    (folder / "config.json").write_text(json.dumps({"model_type": model_type, "transformers_version": "4.25.1"}))
    for when in ("loaded", "saved again"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(str(folder))
        for text in TEXTS:
            ids = raw.encode(text).ids
            require(tokenizer(text)["input_ids"] == ids, f"{when}: other ids for {text!r}")
            decoded = tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
            require(decoded.strip() == raw.decode(ids).strip(), f"{when}: another text for {text!r}")
        tokenizer.save_pretrained(str(folder))


def checks():
    return {f"{case[0].__name__} {case[1]} {case[2]}": functools.partial(check, *case) for case in CASES}
