"""No name in a model's files leads out of its folder."""

import json
import logging
import os

import numpy
import pytest
import torch
from accelerate.utils import load_checkpoint_in_model
from transformers import BertTokenizer, BertTokenizerFast, GPT2LMHeadModel, modeling_utils, trainer_utils

import hfpatch
from hfpatch.bugs.transformers.security._probing import model_folder, saved_gpt2, tokenizer

needs = pytest.mark.needs
NAMES = ("../outside.bin", "shards/../../outside.bin", "{parent}/outside.bin", "{parent}/model2/outside.bin", "pipe")


def each_bad_index(folder):
    os.mkfifo(folder / "pipe")
    for name in NAMES:
        shards = {"a": "fine.bin", "b": name.format(parent=folder.parent)}
        (folder / "pytorch_model.bin.index.json").write_text(json.dumps({"metadata": {}, "weight_map": shards}))
        yield pytest.raises(ValueError, match=r"pytorch_model\.bin\.index\.json has weight_map\['b'\] = .*DISABLE=")


@needs("shards-stay-in-folder")
@pytest.mark.share("ends")
def test_transformers_refuses_a_shard_by_its_file_and_key():
    folder = model_folder(config={"model_type": "gpt2"})
    home = trainer_utils if hasattr(trainer_utils, "load_sharded_checkpoint") else modeling_utils
    for refused in each_bad_index(folder):
        with refused:
            GPT2LMHeadModel.from_pretrained(str(folder))
        with refused:
            home.load_sharded_checkpoint(torch.nn.Identity(), str(folder))


@needs("checkpoint-shards-stay-in-folder")
@pytest.mark.share("ends")
def test_accelerate_refuses_a_shard_by_its_file_and_key():
    folder = model_folder()
    for refused in each_bad_index(folder):
        for place in (folder, folder / "pytorch_model.bin.index.json"):
            with refused:
                load_checkpoint_in_model(torch.nn.Identity(), str(place))


@needs("shards-stay-in-folder", "transformers >=4.52.4,<5.25.0")
def test_a_config_cannot_name_the_weights_of_another_model():
    other = saved_gpt2()
    config = json.loads((other / "config.json").read_text())
    folder = model_folder(config={**config, "transformers_weights": str(other / "model.safetensors")})
    with pytest.raises(ValueError, match=r"config\.json has transformers_weights = "):
        GPT2LMHeadModel.from_pretrained(str(folder))
    hfpatch.activate(disable="shards-stay-in-folder")
    assert GPT2LMHeadModel.from_pretrained(str(folder)).config.n_embd == config["n_embd"]


def beside_a_secret(source, key="vocab_file", wrap=str):
    folder = model_folder()
    (folder.parent / "secret.txt").write_text("[UNK]\nsecret\n")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer"}))
    entries = {"tokenizer_class": "BertTokenizer", key: wrap(str(folder.parent / "secret.txt"))}
    (folder / source).write_text(json.dumps(entries))
    return folder


@needs("tokenizer-files-stay-in-folder", "transformers <5.0.0")
@pytest.mark.share("ends")
def test_a_vocabulary_elsewhere_is_refused_unless_the_ids_are_the_same(caplog):
    folder = beside_a_secret("tokenizer_config.json")
    with pytest.raises(ValueError, match=r"tokenizer_config\.json has vocab_file = .*secret\.txt"):
        BertTokenizer.from_pretrained(str(folder))
    (folder / "vocab.txt").write_text("[UNK]\nown\n")
    for cls in (BertTokenizer, BertTokenizerFast):
        with pytest.raises(ValueError, match="differs from its own"):
            cls.from_pretrained(str(folder))

    backend = BertTokenizerFast(str(folder / "vocab.txt")).backend_tokenizer
    backend.save(str(folder / "tokenizer.json"))
    with caplog.at_level(logging.WARNING, "hfpatch"):
        assert BertTokenizerFast.from_pretrained(str(folder)).tokenize("own secret") == ["own", "[UNK]"]
    assert "tokenizer_config.json has vocab_file" in caplog.text

    other = str(folder.parent / "tokenizer.json")
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_file": other}))
    backend.enable_truncation(5)
    backend.save(other)
    assert BertTokenizerFast.from_pretrained(str(folder)).tokenize("own") == ["own"]
    added = BertTokenizerFast.from_pretrained(str(folder))
    added.add_tokens(["new"])
    added.backend_tokenizer.save(str(folder / "tokenizer.json"))
    assert BertTokenizerFast.from_pretrained(str(folder)).tokenize("own new") == ["own", "new"]
    backend.add_tokens(["secret"])
    backend.save(other)
    with pytest.raises(ValueError, match="has tokenizer_file"):
        BertTokenizerFast.from_pretrained(str(folder))


@needs("tokenizer-files-stay-in-folder", "transformers >=5.13.0")
def test_a_path_that_the_library_ignores_is_not_refused():
    folder = beside_a_secret("tokenizer_config.json")
    (folder / "vocab.txt").write_text("[UNK]\nown\n")
    assert BertTokenizer.from_pretrained(str(folder)).tokenize("own secret") == ["own", "[UNK]"]


@needs("voice-presets-stay-in-folder", "transformers <4.50.0")  # 4.57 overwrites the key itself
def test_voice_presets_come_from_another_folder_only_if_they_are_the_models_own():
    from transformers.models.bark.processing_bark import BarkProcessor

    parts = dict.fromkeys(("semantic_prompt", "coarse_prompt", "fine_prompt"), "voice.npy")
    other = model_folder()
    folder = model_folder(speaker_embeddings_path={"repo_or_path": str(other), "voice": parts})
    tokenizer().save_pretrained(str(folder))
    numpy.save(other / "voice.npy", numpy.ones(1))
    with pytest.raises(ValueError, match=r"has repo_or_path = .*another folder"):
        BarkProcessor.from_pretrained(str(folder))
    numpy.save(folder / "voice.npy", numpy.ones(1))
    assert BarkProcessor.from_pretrained(str(folder))._load_voice_preset("voice")["fine_prompt"] == 1


@needs("tokenizer-files-stay-in-folder")
def test_the_other_places_that_can_name_a_vocabulary():
    in_the_map = beside_a_secret("special_tokens_map.json")
    by_position = beside_a_secret("tokenizer_config.json", "init_inputs", lambda name: [name])
    for folder, where in ((in_the_map, "special_tokens_map.json has vocab_file"), (by_position, "has init_inputs")):
        (folder / "vocab.txt").write_text("[UNK]\nown\n")
        with pytest.raises(ValueError, match=where):
            BertTokenizer.from_pretrained(str(folder))


@needs("chat-templates-stay-in-folder")
def test_no_template_is_written_if_one_has_an_absolute_name():
    folder = model_folder()
    names = ("default", str(folder.parent / "marker"))
    loaded = tokenizer(chat_template=[{"name": name, "template": "text"} for name in names])
    with pytest.raises(ValueError, match=r"tokenizer_config\.json .* has a chat_template .*marker\.jinja"):
        loaded.save_pretrained(str(folder))
    assert list(folder.parent.rglob("*.jinja")) == []
