import pickle
from pathlib import Path

import pytest
from transformers import AutoTokenizer

from hfpatch.bugs.transformers.later_files._probing import later_tokenizer, rewrite

MESSAGES = [{"role": "user", "content": "<"}]
lossy = pytest.mark.needs("lossy-tokenizer-is-refused")


@pytest.mark.needs("tokenizer-reads-later-json")
def test_a_merge_with_a_space_is_refused():
    folder = later_tokenizer({"vocab": {"a": 0, " ": 1, "a ": 2, "b": 3, "<s>": 4}, "merges": [["a", " "]]})
    with pytest.raises(ValueError, match=r"tokenizer\.json has \['a', ' '\] in its merges.*4\.45\.0"):
        AutoTokenizer.from_pretrained(folder)


def of_whole_words():
    vocab = {"a": 0, "b": 1, "ba": 2, "ab": 3, "<s>": 4}
    folder = later_tokenizer({"vocab": vocab, "merges": [["a", "b"]], "ignore_merges": True}, pad_token="<s>")
    rewrite(folder, "tokenizer", pre_tokenizer={"type": "Whitespace"})
    return AutoTokenizer.from_pretrained(folder)


@lossy
def test_a_word_that_no_merge_leads_to_is_one_token():
    tokenizer = of_whole_words()
    for each in (tokenizer, pickle.loads(pickle.dumps(tokenizer))):
        assert each(["ab a", "ba bab a"], padding=True).input_ids == [[3, 0, 4, 4], [2, 1, 3, 0]]
    assert tokenizer("ab ba", return_offsets_mapping=True).offset_mapping == [(0, 2), (3, 5)]
    tokenizer.add_tokens(["c"])
    assert tokenizer.encode("ba c") == [2, 5]


@lossy
def test_a_tokenizer_that_is_trained_anew_has_only_its_own_words():
    trained = of_whole_words().train_new_from_iterator(["ab ab b a"], 8)
    assert trained.tokenize("ba") == ["b", "a"]


@lossy
def test_a_step_in_python_of_the_scripts_own_still_runs():
    from tokenizers.pre_tokenizers import PreTokenizer

    class AtDashes:
        def pre_tokenize(self, text):
            text.split(lambda number, piece: piece.split("-", "removed"))

    tokenizer = of_whole_words()
    tokenizer.backend_tokenizer.pre_tokenizer = PreTokenizer.custom(AtDashes())
    assert tokenizer.encode("ab-a-b") == [3, 0, 1]


@lossy
def test_a_text_that_begins_with_an_added_token_gets_no_space():
    folder = later_tokenizer({"vocab": {"a": 0, "b": 1, "▁": 2, "▁▁": 3, "<s>": 4}, "merges": [["▁", "▁"]]})
    step = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    rewrite(folder, "tokenizer", pre_tokenizer=step)
    found = AutoTokenizer.from_pretrained(folder)(["<s>a  b", "a<s>b", ""]).input_ids
    assert found == [[4, 0, 3, 1], [2, 0, 4, 1], []]


@pytest.mark.needs("chat-template-file-is-read", "torch >=2.0.0", "transformers <4.47.0")  # then it reads the file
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
