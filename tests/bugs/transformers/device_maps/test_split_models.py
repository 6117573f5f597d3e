"""A few of the scenarios that `python -m lab placement` runs, and what only these patches do."""

import copy

import pytest
import torch
import transformers
from torch import nn

import hfpatch
from tests import gpus
from tests.placement import scenarios
from tests.stack import here

pytestmark = pytest.mark.needs("accelerate >=0.17.0")


@pytest.mark.parametrize("name", ["GPTJForCausalLM", "GPT2ForSequenceClassification", "BertForQuestionAnswering"])
def test_the_loss_is_that_of_the_model_in_memory(name):
    gpus.use_two()
    scenarios.loss(name)


@pytest.mark.needs("device-map-auto-takes-any-model")
def test_bert_gets_the_blocks_that_later_versions_name():
    gpus.use_two()
    scenarios.auto("BertForMaskedLM")
    model, folder = scenarios.saved("BertForMaskedLM")
    assert type(model).from_pretrained(folder, device_map="auto")._no_split_modules == ["BertEmbeddings", "BertLayer"]
    assert type(model)._no_split_modules is None


def test_a_block_on_two_gpus_runs():
    gpus.use_two()
    model, folder = scenarios.saved("GPT2LMHeadModel")
    device_map = scenarios.spread(model, 0, 1)
    del device_map["transformer.h.1"]
    device_map.update({f"transformer.h.1.{name}": int(name == "mlp") for name in ("ln_1", "attn", "ln_2", "mlp")})
    placed = type(model).from_pretrained(folder, device_map=device_map)
    for _ in range(2):
        scenarios.same(scenarios.output(placed, 0), scenarios.output(model, "cpu"))


def test_a_healthy_model_is_watched_once():
    gpus.use_two()
    model, folder = scenarios.saved("GPT2LMHeadModel")
    placed, modes = type(model).from_pretrained(folder, device_map=scenarios.spread(model, 0, 1)), []
    for layer in (placed.transformer.h[0], placed.lm_head):
        layer.register_forward_pre_hook(lambda *_: modes.append(torch._C._len_torch_function_stack()))
    before = torch._C._len_torch_function_stack()  # the simulator has one
    for _ in range(2):
        scenarios.output(placed, 0)
    with pytest.raises(IndexError):
        placed(torch.tensor([[99]], device=0))
    assert [each - before for each in (*modes, torch._C._len_torch_function_stack())] == [1, 1, 0, 0, 0]
    assert "split-model-aligns-devices" not in here.fired()


@pytest.mark.needs("resize-embeddings-keeps-hooks")
def test_a_resized_embedding_on_the_second_gpu_fetches_its_inputs():
    gpus.use_two()
    model, folder = scenarios.saved("GPT2LMHeadModel")
    placed = type(model).from_pretrained(folder, device_map=scenarios.spread(model, 1, 0))
    embedding = placed.resize_token_embeddings(40)
    assert isinstance(embedding, nn.Embedding)
    assert torch.equal(embedding(scenarios.IDS.to(0)).cpu(), model.transformer.wte(scenarios.IDS))


@pytest.mark.needs("device-map-auto-takes-any-model")
def test_a_model_that_names_no_blocks_is_offloaded_only_on_request(tmp_path):
    config = transformers.DistilBertConfig(vocab_size=8, dim=16, hidden_dim=16, n_layers=4, n_heads=1)
    model, ids = transformers.DistilBertModel(config).eval(), torch.tensor([[1, 2]])
    model.save_pretrained(tmp_path)
    gpus.use_two()
    tight = {"device_map": "sequential", "max_memory": {0: 50_000, "cpu": 10**6}}
    with pytest.raises(ValueError, match="does not support `device_map='auto'` with layers on the CPU"):
        transformers.DistilBertModel.from_pretrained(tmp_path, **copy.deepcopy(tight))
    hfpatch.activate(enable="device-map-auto-takes-any-model", strict=True)
    placed = transformers.DistilBertModel.from_pretrained(tmp_path, **tight)
    assert torch.allclose(placed(ids)[0].cpu(), model(ids)[0])
