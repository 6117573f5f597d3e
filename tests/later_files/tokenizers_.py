"""Small tokenizers and chat templates with what later versions have added."""

import json
import tempfile
from pathlib import Path

import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

_TEXTS = ["the cat , it 's on a mat .", "that", " at<s>the  mat</s>a cat\né"]
_MESSAGES = [{"role": "user", "content": "Is 2 > 1, né?"}, {"role": "assistant", "content": "It's true."}]
_SPECIAL = ["<unk>", "<s>", "</s>", "<turn>"]
_ENDS = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}


def _bpe(space, alphabet, words=(), merges=(), **options):
    merges = [("a", "t"), ("t", "h"), ("th", "e"), (space, "the"), (space, "c"), (space + "c", "at"), *merges]
    tokens = dict.fromkeys([*_SPECIAL, *sorted(alphabet), *map("".join, merges), *words])
    made = Tokenizer(models.BPE({each: n for n, each in enumerate(tokens)}, merges, **options))
    made.add_special_tokens(_SPECIAL)
    return made


def _bytes(prefix=False, **options):
    made = _bpe("Ġ", pre_tokenizers.ByteLevel.alphabet(), **options)
    made.pre_tokenizer, made.decoder = pre_tokenizers.ByteLevel(add_prefix_space=prefix), decoders.ByteLevel()
    return made


def _pieces(scheme, split=True, template=None, **options):
    made = _bpe("▁", set("▁" + "".join(_TEXTS)) - {" "}, unk_token="<unk>", **options)
    made.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=split)
    made.decoder = decoders.Metaspace(prepend_scheme=scheme, split=split)
    if template:
        made.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 1), ("</s>", 2)])
    return made


def _of_class(name, backend, **settings):
    with tempfile.TemporaryDirectory() as folder:
        backend.save(f"{folder}/tokenizer.json")
        Path(folder, "tokenizer_config.json").write_text(json.dumps({**_ENDS, **settings}))
        return getattr(transformers, f"{name}TokenizerFast").from_pretrained(folder)


def _plain(backend, **settings):
    return _of_class("PreTrained", backend, **settings)


def _bert():
    with tempfile.TemporaryDirectory() as folder:
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "it", "on", "mat", "##t", *"as,.'"]
        Path(folder, "vocab.txt").write_text("\n".join(words))
        return transformers.BertTokenizerFast.from_pretrained(folder)


def _unigram():
    pieces = [*_SPECIAL, *(f"<0x{each:02X}>" for each in range(256)), "▁", "▁the", "▁cat", "at", *"acehimnost"]
    made = Tokenizer(models.Unigram([(each, -1.0 - n / 100) for n, each in enumerate(pieces)], 0, byte_fallback=True))
    made.add_special_tokens(_SPECIAL)
    made.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="always")
    made.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()])
    return made


def of_64_words():
    known = "abcdef"  # transformers encodes it to find each token's text
    made = Tokenizer(models.WordLevel({f"w{n}." if n else known: n for n in range(64)}, unk_token=known))
    made.decoder = decoders.Fuse()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=made)


def _chat(template):
    return lambda: _plain(_bytes(), chat_template=f"{{% for m in messages %}}{template}{{% endfor %}}")


TOKENIZERS = {
    "bytes": lambda: _plain(_bytes()),
    "bytes-prefix": lambda: _plain(_bytes(prefix=True), add_prefix_space=True),
    "whole-words": lambda: _plain(_bytes(words=["that"], ignore_merges=True)),
    "whole-words-all-merged": lambda: _plain(_bytes(ignore_merges=True)),
    **{f"metaspace-{each}": lambda each=each: _plain(_pieces(each)) for each in ("always", "first", "never")},
    "metaspace-runs": lambda: _plain(_pieces("always", split=False, merges=[("▁", "▁")])),
    "unigram-bytes": lambda: _plain(_unigram()),
    "gpt2-turns": lambda: _of_class("GPT2", _bytes(), additional_special_tokens=["<turn>"]),
    "llama-eos": lambda: _of_class(
        "Llama", _pieces("first", False, "$A </s>"), add_bos_token=False, add_eos_token=True
    ),
    "llama-prefix": lambda: _of_class("Llama", _pieces("first", False, "<s> $A"), add_bos_token=True, legacy=False),
    "bert-words": _bert,
    "chat": _chat("{{ bos_token }}{{ m.role }}: {{ m.content }}\n"),
    "chat-json": _chat("{{ m | tojson }}{% if tools is not none %}tools{% endif %}"),
    "chat-tags": _chat("{% generation %}{{ m.content }}{% endgeneration %}{% break %}"),
    "chat-tools": lambda: _plain(_bytes(), chat_template={"default": "plain", "tool_use": "{{ tools | tojson }}"}),
    "chat-date": _chat("{{ strftime_now('%m') | length if strftime_now is defined }}"),
}


def results(tokenizer):
    if getattr(tokenizer, "chat_template", None):
        calls = {"prompt": {}}
        if "plain" in str(tokenizer.chat_template):
            calls.update(with_tools={"tools": [{"name": "é"}]}, by_name={"chat_template": "tool_use"})
        return {name: tokenizer.apply_chat_template(_MESSAGES, tokenize=False, **each) for name, each in calls.items()}
    encoded = tokenizer(_TEXTS)
    texts = [tokenizer.decode(each, skip_special_tokens=True) for each in encoded["input_ids"]]
    return {**encoded, "texts": texts, "special": sorted(tokenizer.all_special_ids), "size": len(tokenizer)}
