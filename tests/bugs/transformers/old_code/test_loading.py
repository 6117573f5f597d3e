"""A class of the user's own gets the values that it gets on transformers 4.31, and a working load stays as it is."""

import copy

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import BertConfig, BertModel, BertPreTrainedModel, PretrainedConfig, PreTrainedModel

import hfpatch

pytestmark = [pytest.mark.needs("constructor-values-survive-loading"), pytest.mark.share("ends")]
on_five = pytest.mark.needs("old-model-classes-load")
SIZES = {"vocab_size": 20, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}


@pytest.fixture
def bert(tmp_path):
    return lambda: BertModel(BertConfig(**SIZES)).save_pretrained(tmp_path / "bert") or tmp_path / "bert"


class Rotary(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("frequencies", 1.0 / 4 ** (torch.arange(0, 4, 2).float() / 2), persistent=False)
        self.register_buffer("mask", torch.ones(1200, 1200).tril().bool(), persistent=False)
        self.register_buffer("order", torch.arange(3).flip(0)[None], persistent=False)
        self.table = torch.outer(torch.arange(2.0), self.frequencies)


class Scorer(BertPreTrainedModel):
    _no_split_modules = []

    def __init__(self, config):
        super().__init__(config)
        self.bert, self.rotary = BertModel(config), Rotary()
        self.temperature = nn.Parameter(torch.full((2,), 0.5))
        self.gain = nn.Parameter(torch.empty(3))
        nn.init.constant_(self.gain, 2.0)
        self.gate = nn.Parameter(torch.Tensor(2))
        self.gate.data.fill_(1.0)
        self.gate.data[1] = 3.0
        self.register_buffer("class_weights", torch.tensor([1.0, 2.0]))
        self.reader, self.head = nn.GRU(8, 4), nn.Linear(8, 2)
        self.end()

    def end(self):
        self.post_init()


def check_scorer(model):
    rotary = model.rotary
    found = (model.temperature, model.gain, model.gate, model.class_weights, rotary.frequencies, rotary.table)
    assert [each.tolist() for each in found] == [[0.5] * 2, [2] * 3, [1, 3], [1, 2], [1, 0.25], [[0, 0], [1, 0.25]]]
    assert torch.equal(rotary.mask, torch.ones(1200, 1200).tril().bool()) and rotary.order.tolist() == [[2, 1, 0]]
    assert all(0 < each.abs().max() <= 0.5 for each in model.reader.parameters())
    assert not model.head.bias.any() and 0 < model.head.weight.abs().max() < 0.15  # by _init_weights
    assert all(each.isfinite().all() for each in model.parameters())


@pytest.mark.parametrize("written_for", ["", "transformers==4.31"])
@pytest.mark.parametrize("options", [{}, {"torch_dtype": torch.bfloat16}, {"device_map": {"": "cpu"}}])
def test_what_the_checkpoint_lacks_has_the_constructors_value(bert, options, written_for):
    hfpatch.activate(written_for=written_for, strict=True)
    model = Scorer.from_pretrained(bert(), **options)
    check_scorer(model)
    assert model.temperature.dtype == options.get("torch_dtype", torch.float32)


@on_five
@pytest.mark.parametrize("end", [PreTrainedModel.init_weights, id], ids=["init_weights", "nothing"])
@pytest.mark.parametrize("off", ["", "constructor-values-survive-loading"])
def test_so_it_has_in_a_class_without_post_init(bert, end, off):
    hfpatch.activate(disable=off, strict=True)
    unfinished = type("Unfinished", (Scorer,), {"end": lambda self: getattr(self, end.__name__, tuple)()})
    model = unfinished.from_pretrained(bert())
    check_scorer(model)
    assert model.accepts_loss_kwargs is False


def test_the_seed_decides_the_new_weights(bert):
    def drawn(seed):
        torch.manual_seed(seed)
        return Scorer.from_pretrained(folder).reader.weight_hh_l0

    folder = bert()
    assert torch.equal(drawn(1), drawn(1)) and not torch.equal(drawn(1), drawn(2))


class Mended(BertPreTrainedModel):
    built = 0

    def __init__(self, config):
        super().__init__(config)
        Mended.built += 1
        self.bert, self.head = BertModel(config), nn.Linear(8, 2)
        self.by_init_weights, self.by_the_script = (nn.Parameter(torch.randn(4)) for _ in range(2))
        self.post_init()

    def _init_weights(self, module):
        super()._init_weights(module)
        if module is self:
            module.by_init_weights.data.uniform_()


def test_the_usual_workarounds_are_left_alone(bert):
    def run():
        torch.manual_seed(0)
        model = Mended.from_pretrained(folder)
        nn.init.normal_(model.by_the_script)
        return [each.tolist() for each in model.parameters()], torch.rand(1).item()

    folder = bert()
    patched = run()
    hfpatch.deactivate()
    assert patched == run() and Mended.built == 2


@pytest.mark.needs("transformers >=4.51.0")
def test_the_model_is_still_built_without_memory(bert):
    class Large(Scorer):
        def end(self):
            self.was_empty = self.bert.pooler.dense.weight.is_meta and self.temperature.is_meta
            self.post_init()

    assert Large.from_pretrained(bert()).was_empty


class Config(PretrainedConfig):
    model_type = "own"


class Own(PreTrainedModel):
    config_class = Config

    def __init__(self, config):
        super().__init__(config)
        self.first, self.second, self.frozen = nn.Linear(3, 3), nn.Linear(3, 3), nn.Embedding(4, 3, padding_idx=0)
        self.second.weight = self.first.weight
        self.frozen.requires_grad_(False)
        self.register_buffer("steps", torch.arange(3), persistent=False)
        self.rates = [each.item() for each in torch.arange(2.0) / 2]
        self.post_init()

    def _init_weights(self, module):
        if module is self and not self.first.bias.is_meta:
            self.frozen.weight.data[0].zero_()
            self.first.bias.data = torch.zeros(3)
            self.second.bias = nn.Parameter(torch.zeros(3))
        elif isinstance(module, nn.Linear):
            module.weight.data.normal_(0, 0.02)


@pytest.mark.parametrize("dropped", [None, "second.weight", "first.weight", "first.bias"])
def test_loaded_shared_and_frozen_weights_stay_so(tmp_path, dropped):
    model = Own(Config())
    for each in model.parameters():
        each.data.uniform_(1, 2)
    model.save_pretrained(tmp_path)
    saved = {name: each.clone() for name, each in load_file(tmp_path / "model.safetensors").items()}
    assert saved.keys() == model.state_dict().keys()
    save_file({k: v for k, v in saved.items() if k != dropped}, tmp_path / "model.safetensors", {"format": "pt"})
    again = Own.from_pretrained(tmp_path)
    found = again.state_dict()
    assert [name for name in saved if not torch.equal(found[name], saved[name])] == ["first.bias"] * (
        dropped == "first.bias"
    )
    assert again.second.weight is again.first.weight and not again.frozen.weight.requires_grad
    assert (again.steps.tolist(), again.rates) == ([0, 1, 2], [0, 0.5])


def test_a_model_that_the_constructor_loads_keeps_its_weights(bert, tmp_path):
    class Outer(PreTrainedModel):
        config_class = Config

        def __init__(self, config):
            super().__init__(config)
            self.tower, self.head = BertModel.from_pretrained(folder), nn.Linear(2, 2)
            self.twin = copy.deepcopy(self.tower.pooler)
            self.post_init()

        def _init_weights(self, module):
            """Nothing."""

    folder = bert()
    Config().save_pretrained(tmp_path)
    save_file(
        {"head.weight": torch.ones(2, 2), "head.bias": torch.ones(2)}, tmp_path / "model.safetensors", {"format": "pt"}
    )
    model, tower = Outer.from_pretrained(tmp_path), BertModel.from_pretrained(folder)
    assert all(
        map(torch.equal, [*model.tower.parameters(), *model.tower.buffers()], [*tower.parameters(), *tower.buffers()])
    )
    assert torch.equal(model.twin.dense.weight, tower.pooler.dense.weight)


@pytest.mark.needs("transformers >=4.51.0")
@pytest.mark.parametrize("written_for", ["", "transformers==4.31"])
def test_weights_on_the_disk_stay_there(tmp_path, written_for):
    class Subclass(transformers.LlamaForCausalLM):
        pass

    hfpatch.activate(written_for=written_for, strict=True)
    model, ids = Subclass(transformers.LlamaConfig(**SIZES)).eval(), torch.arange(4)[None]
    model.save_pretrained(tmp_path)
    places = {"model.embed_tokens": "cpu", "model.rotary_emb": "cpu", "model.layers": "disk", "model.norm": "cpu"}
    again = Subclass.from_pretrained(
        tmp_path, device_map={**places, "lm_head": "cpu"}, offload_folder=tmp_path / "disk"
    )
    assert torch.allclose(again(ids).logits, model(ids).logits, atol=1e-6)


class Listed(PreTrainedModel):
    config_class, _tied_weights_keys = Config, ["lm_head.weight"]

    def __init__(self, config):
        super().__init__(config)
        self.embed, self.lm_head = nn.Embedding(9, 4), nn.Linear(4, 9, bias=False)
        self.post_init()

    def get_input_embeddings(self):
        return self.embed

    def get_output_embeddings(self):
        return self.lm_head


@on_five
def test_a_listed_head_is_tied_only_if_the_config_or_the_checkpoint_says_so(tmp_path):
    def is_tied(model):
        return model.lm_head.weight is model.embed.weight

    untied = Listed(Config())
    assert is_tied(Listed(Config(tie_word_embeddings=True))) and not is_tied(untied)
    untied.save_pretrained(tmp_path)
    assert torch.equal(Listed.from_pretrained(tmp_path).lm_head.weight, untied.lm_head.weight)
    save_file(
        {"embed.weight": torch.ones(9, 4)}, tmp_path / "model.safetensors", {"format": "pt"}
    )  # as version 4 saves it
    model = Listed.from_pretrained(tmp_path)
    model.tie_weights()
    model.save_pretrained(tmp_path / "again")
    again = Listed.from_pretrained(tmp_path / "again")
    assert is_tied(model) and is_tied(again) and again.lm_head.weight.eq(1).all()


@on_five
@pytest.mark.parametrize("calls_up", [False, True])
def test_an_own_tie_weights_leaves_the_inner_models_tied(tmp_path, calls_up):
    class Wrapper(Listed):
        def post_init(self):
            sizes = {"vocab_size": 8, "d_model": 4, "d_kv": 2, "d_ff": 4, "num_layers": 1, "num_heads": 2}
            self.text = transformers.T5EncoderModel(transformers.T5Config(**sizes))
            super().post_init()

        def tie_weights(self):
            if calls_up:
                super().tie_weights()

    weights = {name: torch.ones_like(each) for name, each in Wrapper(Config()).state_dict().items()}
    for name in ("text.encoder.embed_tokens.weight", *["lm_head.weight"] * calls_up):
        del weights[name]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    model = Wrapper.from_pretrained(tmp_path, config=Config())
    assert model.text.encoder.embed_tokens.weight is model.text.shared.weight
    assert (model.lm_head.weight is model.embed.weight) == calls_up
    assert all(each.eq(1).all() for each in model.parameters())


@on_five
def test_a_property_that_asks_a_layer_is_not_read_before_there_is_one():
    class Asking(PreTrainedModel):
        _supports_sdpa = property(lambda self: self.inner._supports_sdpa)

        def __init__(self, config):
            super().__init__(config)
            self.inner = BertModel(BertConfig(**SIZES))

    hfpatch.activate(written_for="transformers==4.51", strict=True)
    assert Asking(Config())._supports_sdpa is True


def test_a_scripted_module_loads_as_before():
    def block():
        return nn.ModuleDict({"c_attn": nn.Linear(2, 2)})

    source, scripted = block(), torch.jit.script(block())
    scripted.load_state_dict(source.state_dict())
    assert torch.equal(scripted.c_attn.bias, source.c_attn.bias)


def test_a_checkpoints_own_nan_is_not_hidden(bert):
    model = Scorer.from_pretrained(folder := bert())
    model.reader.weight_hh_l0.data.fill_(torch.nan)
    model.save_pretrained(folder, state_dict={k: v for k, v in model.state_dict().items() if "bias_hh" not in k})
    reader = Scorer.from_pretrained(folder).reader
    assert reader.weight_hh_l0.isnan().all() and reader.bias_hh_l0.isfinite().all()


@pytest.mark.needs("peft >=0.5.0")
def test_so_it_is_under_an_adapter(bert, tmp_path):
    import peft

    model = Scorer.from_pretrained(bert())
    peft.get_peft_model(model, peft.LoraConfig(r=1, target_modules=["query"])).save_pretrained(tmp_path / "adapter")
    check_scorer(Scorer.from_pretrained(tmp_path / "adapter"))
