import pickle
from pathlib import Path

import pytest
from transformers import AutoTokenizer

import hfpatch
from hfpatch.bugs.transformers.later_files._probing import later_tokenizer, rewrite

MESSAGES = [{"role": "user", "content": "<"}]


@pytest.mark.needs("tokenizer-reads-later-json")
def test_a_merge_with_a_space_is_refused():
    folder = later_tokenizer({"vocab": {"a": 0, " ": 1, "a ": 2, "b": 3, "<s>": 4}, "merges": [["a", " "]]})
    with pytest.raises(ValueError, match=r"tokenizer\.json has \['a', ' '\] in its merges.*4\.45\.0"):
        AutoTokenizer.from_pretrained(folder)


@pytest.mark.needs("lossy-tokenizer-is-refused")
def test_turning_the_refusal_off_loads_it_anyway():
    vocab = {"a": 0, "b": 1, "ba": 2, "ab": 3, "<s>": 4}
    folder = later_tokenizer({"vocab": vocab, "merges": [["a", "b"]], "ignore_merges": True})
    with pytest.raises(ValueError, match=r"tokenizer\.json has ignore_merges.*4\.40\.0.*=lossy-tokenizer-is-refused"):
        AutoTokenizer.from_pretrained(folder)
    hfpatch.activate(disable="lossy-tokenizer-is-refused")
    assert AutoTokenizer.from_pretrained(folder).encode("ba") == [1, 0]


@pytest.mark.needs("chat-template-file-is-read", "torch >=2.0.0")
@pytest.mark.share("named")
def test_a_template_from_a_windows_editor_and_a_pickled_tokenizer():
    folder = later_tokenizer()
    Path(folder, "chat_template.jinja").write_bytes("a\r\n{{ messages[0].content }}é".encode("utf-8-sig"))
    tokenizer = pickle.loads(pickle.dumps(AutoTokenizer.from_pretrained(folder)))
    assert tokenizer.apply_chat_template(MESSAGES, tokenize=False) == "a\n<é"


@pytest.mark.needs("chat-template-takes-later-jinja", "transformers >=4.34.0,<4.42.0")
@pytest.mark.parametrize("version,text", [("4.34.0", '"\\u003c"'), ("4.43.0", '"<"')])
def test_the_models_config_tells_whether_a_template_is_later(version, text):
    folder = later_tokenizer(chat_template="{{ messages[0].content | tojson }}")
    rewrite(folder, "config", transformers_version=version)
    assert AutoTokenizer.from_pretrained(folder).apply_chat_template(MESSAGES, tokenize=False) == text


@pytest.mark.needs("chat-template-takes-later-jinja", "torch >=2.0.0")
@pytest.mark.share("named")
def test_a_later_template_stays_in_the_sandbox():
    from jinja2.exceptions import SecurityError

    template = "{% for each in messages %}{{ messages.append(1) }}{% break %}{% endfor %}"
    tokenizer = AutoTokenizer.from_pretrained(later_tokenizer(chat_template=template))
    with pytest.raises(SecurityError):
        tokenizer.apply_chat_template(MESSAGES, tokenize=False)


@pytest.mark.needs("tokenizer-reads-later-json")
def test_the_word_merges_may_be_a_token():
    vocab = {"a": 0, "b": 1, "merges": 2, "ab": 3, "<s>": 4, "amerges": 5}
    folder = later_tokenizer({"vocab": vocab, "merges": [["a", "b"], ["a", "merges"]]})
    assert AutoTokenizer.from_pretrained(folder).encode("ab") == [3]
