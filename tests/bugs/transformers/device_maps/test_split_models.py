"""A few of the scenarios that `python -m lab placement` runs, and what only these patches do."""

import contextvars
import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from accelerate import dispatch_model
from torch import nn
from torch.overrides import TorchFunctionMode

import hfpatch
from tests import gpus
from tests.placement import scenarios
from tests.stack import here

pytestmark = pytest.mark.needs("accelerate >=0.17.0")
X = torch.linspace(-1, 1, 96).reshape(2, 3, 16)


class Own(transformers.PreTrainedModel):
    def __init__(self, compute=lambda self, x: self.last(self.first(x)), **parts):
        super().__init__(transformers.PretrainedConfig())
        self.first, self.last, self.compute = nn.Linear(16, 16), nn.Linear(16, 16), compute
        for name, part in parts.items():
            self.add_module(name, part)
        self.eval()

    def forward(self, x):
        return self.compute(self, x)


def offloaded(model, folder, places=None, **options):
    device_map = {"first": "cpu", "last": "disk", **(places or {})}
    return dispatch_model(model, device_map, main_device="cpu", offload_dir=str(folder), **options)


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


@torch.no_grad()
def test_an_offloaded_whisper_generates_as_in_memory(tmp_path):
    parts = ("encoder", "decoder")
    sizes = {f"{part}_{name}": 2 for part in parts for name in ("layers", "attention_heads", "ffn_dim")}
    tokens = {f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "decoder_start")}
    lengths = {"num_mel_bins": 4, "max_source_positions": 4, "max_target_positions": 8}
    more = {"begin_suppress_tokens": None, "suppress_tokens": None, "tie_word_embeddings": False, "init_std": 1.0}
    torch.manual_seed(0)
    config = transformers.WhisperConfig(vocab_size=16, d_model=8, **sizes, **tokens, **lengths, **more)
    model, features = transformers.WhisperForConditionalGeneration(config).eval(), torch.randn(1, 4, 8)

    def results():
        logits = model(features, decoder_input_ids=torch.tensor([[0, 3]])).logits
        return model.generate(features, min_length=5, max_length=5).tolist(), logits.tolist()

    expected = results()
    places = {
        f"model.{part}.{name}": "cpu" for part in parts for name, _ in getattr(model.model, part).named_children()
    }
    places.update({"proj_out": "cpu", **{f"model.{part}.embed_positions": "disk" for part in parts}})
    dispatch_model(model, places, main_device="cpu", offload_dir=str(tmp_path))
    assert results() == results() == expected
    assert model.model.encoder.embed_positions.weight.is_meta


def test_a_transposed_weight_is_brought_in(tmp_path):
    model = Own(lambda self, x: x @ self.last.weight.T)
    expected = model(X)
    assert torch.allclose(offloaded(model, tmp_path)(X), expected, atol=1e-6)


def test_a_mode_of_the_models_own_reaches_its_inner_model(tmp_path):
    seen = []

    class Counting(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            seen.append(function)
            return function(*args, **(kwargs or {}))

    def compute(self, x):
        with Counting():
            return self.last(self.inner(x))

    offloaded(Own(compute, inner=Own()), tmp_path, {"inner": "cpu"})(X)
    assert seen.count(nn.functional.linear) == 3
    assert torch._C._len_torch_function_stack() == 0


@pytest.mark.needs("torch >=2.0.0")
def test_a_default_device_outlasts_the_call_that_sets_it(tmp_path):
    offloaded(Own(lambda self, x: torch.set_default_device("meta")), tmp_path)(X)
    device = torch.ones(1).device
    torch.set_default_device(None)
    assert device.type == "meta"


def test_an_inner_model_may_run_in_another_thread(tmp_path):
    with ThreadPoolExecutor() as pool:
        model = Own(lambda self, x: pool.submit(contextvars.copy_context().run, self.inner, x).result(), inner=Own())
        expected = model(X)
        assert torch.equal(offloaded(model, tmp_path, {"inner": "cpu"})(X), expected)


@torch.no_grad()
@pytest.mark.parametrize(
    "places", [{"inner.first": "cpu", "inner.last": "disk", "inner.layer": "cpu"}, {"inner": "disk"}], ids=str
)
def test_torchs_attention_keeps_its_fast_path(tmp_path, places):
    inner = Own(lambda self, x: self.layer(x), layer=nn.TransformerEncoderLayer(16, 2, 32, batch_first=True))
    model = Own(lambda self, x: self.inner(x), inner=inner)
    offloaded(model, tmp_path, places, preload_module_classes=["TransformerEncoderLayer"])
    assert torch.equal(model(X), model(X))  # only the first call could be watched


@pytest.mark.needs("torch >=2.0.0")
def test_an_input_may_be_a_nested_tensor(tmp_path):
    model, rows = Own(lambda self, x: self.last(x[0])), torch.nested.nested_tensor([X[0], X[1, :2]])
    expected = model(rows)
    assert torch.equal(offloaded(model, tmp_path)(rows), expected)


@pytest.mark.needs("peft >=0.7.0", "torch >=2.0.0")
def test_a_weight_is_not_brought_in_without_its_adapter(tmp_path):
    import peft

    model = Own(lambda self, x: x + self.last.weight[0])
    peft.inject_adapter_in_model(peft.LoraConfig(target_modules=["last"]), model)
    with pytest.raises(RuntimeError, match="meta"):
        offloaded(model, tmp_path)(X)


@pytest.mark.needs("peft >=0.7.0", "torch >=2.0.0")
def test_a_weight_that_is_left_out_for_its_adapter_gives_no_uninitialised_result(tmp_path):
    import peft

    model = Own(lambda self, x: torch.conv2d(x.new_ones(1, 1, 1, 1), self.last.weight))
    model.last = torch.nn.Conv2d(1, 1, 1)
    peft.inject_adapter_in_model(peft.LoraConfig(target_modules=["last"]), model)
    with pytest.raises(RuntimeError, match="has an adapter"):
        offloaded(model, tmp_path)(X)
