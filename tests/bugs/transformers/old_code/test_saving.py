"""A save that asks for pickles writes the files of transformers 4.57, and loses nothing."""

import json
from unittest import mock

import pytest
import torch
import transformers
from transformers import AutoModelForCausalLM, Trainer

import hfpatch
from tests.idioms import toys

pytestmark = pytest.mark.needs("transformers >=5.0.0", "peft")
IDS = torch.arange(6)[None]


def weights_in(folder):
    return sorted(each.name for each in folder.iterdir() if "model" in each.name)


def llama(folder):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=32, **sizes)).save_pretrained(folder)
    return folder


def reloads(folder, model, **options):
    again = AutoModelForCausalLM.from_pretrained(folder, **options)
    return torch.allclose(again(IDS).logits, model.eval()(IDS).logits, atol=1e-6)


@pytest.mark.parametrize("kind", ["whole", "offloaded", "add_adapter", "peft"])
def test_trainer_writes_a_pickle_that_loads(tmp_path, kind):
    import peft

    places = dict.fromkeys(("model.embed_tokens", "model.rotary_emb", "model.layers.0", "model.norm", "lm_head"), "cpu")
    options = {"device_map": {**places, "model.layers.1": "disk"}, "offload_folder": tmp_path / "disk"}
    model = AutoModelForCausalLM.from_pretrained(llama(tmp_path / "base"), **options if kind == "offloaded" else {})
    model.model.layers[1].requires_grad_(False)
    lora, out = peft.LoraConfig(r=2, target_modules=["v_proj"]), tmp_path / "out"
    if kind == "add_adapter":
        model.add_adapter(lora)
    model = peft.get_peft_model(model, lora) if kind == "peft" else model
    trainer = Trainer(model, toys.arguments(out, save_safetensors=False), train_dataset=toys.tokens(4))
    trainer.train()
    trainer.save_model()
    assert weights_in(out) == ["pytorch_model.bin" if kind in ("whole", "offloaded") else "adapter_model.bin"]
    assert reloads(out, model)
    model.save_pretrained(tmp_path / "later")
    assert weights_in(tmp_path / "later")[0].endswith(".safetensors")


def test_a_plain_module_resumes_and_an_earlier_file_is_kept(tmp_path, caplog):
    def trainer():
        torch.manual_seed(0)
        return Trainer(toys.Net(), toys.arguments(tmp_path, save_safetensors=False, save_steps=2), None, toys.Rows(8))

    whole, resumed = trainer(), trainer()
    whole.train()
    resumed.train(str(tmp_path / "checkpoint-2"))
    assert weights_in(tmp_path / "checkpoint-2") == ["pytorch_model.bin"]
    assert all(map(torch.equal, whole.model.parameters(), resumed.model.parameters()))
    (tmp_path / "model.safetensors").write_text("the user's")
    whole.save_model()
    assert (tmp_path / "model.safetensors").read_text() == "the user's" and "It is kept" in caplog.text


@pytest.fixture
def old():
    return lambda: hfpatch.activate(written_for="transformers==4.37", strict=True) or toys.gpt2()


def test_a_variant_goes_beside_the_full_weights(tmp_path, old):
    (model := old()).save_pretrained(tmp_path)
    full = (tmp_path / "model.safetensors").read_bytes()
    model.half().save_pretrained(tmp_path, safe_serialization=False, variant="fp16")
    assert weights_in(tmp_path) == ["model.safetensors", "pytorch_model.fp16.bin"]
    assert (tmp_path / "model.safetensors").read_bytes() == full
    model.load_state_dict(torch.load(tmp_path / "pytorch_model.fp16.bin"))  # it has the tied head too


def test_shards_are_written_and_those_of_an_earlier_save_go(tmp_path, old):
    model = old()
    for size in ("1KB", "3KB"):
        model.save_pretrained(tmp_path, safe_serialization=False, max_shard_size=size)
    shards = set(json.loads((tmp_path / "pytorch_model.bin.index.json").read_text())["weight_map"].values())
    assert len(shards) > 1 and weights_in(tmp_path) == [*sorted(shards), "pytorch_model.bin.index.json"]
    assert reloads(tmp_path, model)


def test_earlier_safetensors_do_not_hide_the_new_weights(tmp_path, old):
    old().save_pretrained(tmp_path)
    (model := toys.gpt2()).save_pretrained(tmp_path, safe_serialization=False, state_dict=model.state_dict())
    assert reloads(tmp_path, model) and reloads(tmp_path, model, use_safetensors=False)


def test_the_upload_and_the_save_function_get_the_pickle(tmp_path, old):
    model, uploaded, save = old(), [], mock.Mock(wraps=torch.save)
    model._upload_modified_files = lambda folder, *args, **kwargs: uploaded.extend(weights_in(tmp_path))
    hub = dict.fromkeys(("hf_api", "create_repo", "create_and_tag_model_card"), mock.DEFAULT)
    with mock.patch.multiple(transformers.modeling_utils, create=True, **hub) as mocks:
        model.save_pretrained(str(tmp_path), safe_serialization=False, push_to_hub=True, save_function=save)
    assert uploaded == ["pytorch_model.bin"] and save.call_count == 1
    assert "safe_serialization" not in str([each.mock_calls for each in mocks.values()]).replace(str(tmp_path), "")


def test_each_adapter_of_a_narrowed_model_is_saved_and_resumed(tmp_path):
    import peft

    def trainer():
        torch.manual_seed(0)
        config = {"r": 2, "target_modules": ["v_proj"], "task_type": "CAUSAL_LM"}
        model = peft.get_peft_model(AutoModelForCausalLM.from_pretrained(base), peft.LoraConfig(**config))
        model.add_adapter("second", peft.LoraConfig(**config))
        model.set_adapter("second")
        whole = model.state_dict
        model.state_dict = lambda *args, **kwargs: peft.get_peft_model_state_dict(model, whole())
        return Trainer(model, toys.arguments(tmp_path, save_steps=2), train_dataset=toys.tokens(8))

    hfpatch.activate(written_for="2023-06-01", strict=True)
    base = llama(tmp_path / "base")
    whole, resumed = trainer(), trainer()
    whole.train()
    resumed.train(str(tmp_path / "checkpoint-2"))
    assert all(map(torch.equal, whole.model.parameters(), resumed.model.parameters()))
    assert weights_in(tmp_path / "checkpoint-2" / "second") == ["adapter_model.bin", "adapter_model.safetensors"]
