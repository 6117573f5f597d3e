"""from_pretrained() and save_pretrained()."""

import itertools
import pickle
from pathlib import Path

import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file
from torch import nn
from transformers import AutoModelForCausalLM, PreTrainedModel

import hfpatch
from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs.transformers.loading._probing import Config, Model, saved
from tests import gpus
from tests.stack import here

needs = pytest.mark.needs
WAYS_TO_LOAD = [{}, {"low_cpu_mem_usage": True}]
if here.has("accelerate >=0.15.0"):  # transformers cannot dispatch with an earlier one
    WAYS_TO_LOAD.append({"device_map": {"": "cpu"}})


class WithHead(PreTrainedModel):
    config_class, base_model_prefix = Config, "body"

    def __init__(self, config):
        super().__init__(config)
        self.body, self.LayerNorm = Model(config), nn.LayerNorm(2)
        self.post_init()

    def _init_weights(self, module):
        pass


def filled(model):
    for parameter in model.parameters():
        nn.init.normal_(parameter)
    return model


def same(first, second):
    ours, theirs = first.state_dict(), second.state_dict()
    return ours.keys() == theirs.keys() and all(torch.equal(ours[name], theirs[name]) for name in ours)


def layouts(model):
    for safe, size in itertools.product((True, False), ("1GB", 8)):
        yield saved(model, safe_serialization=safe, max_shard_size=size)


@needs("gamma-and-beta-are-loaded")
def test_gamma_and_beta_load_from_any_layout():
    model = filled(Model(Config(extra=["gamma", "beta_1", "gamma_to_beta", "weight"])))
    for path, way in itertools.product(layouts(model), WAYS_TO_LOAD):
        loaded, info = Model.from_pretrained(path, output_loading_info=True, **way)
        assert same(loaded, model), way
        assert not any(info.values())
        assert b"hfpatch.bugs" not in pickle.dumps(loaded.state_dict())


@needs("gamma-and-beta-are-loaded")
def test_gamma_loads_across_the_prefix_and_beside_an_early_bert_name():
    model = filled(WithHead(Config(extra=["gamma"])))
    assert same(Model.from_pretrained(saved(model)), model.body)
    assert same(WithHead.from_pretrained(saved(model.body)).body, model.body)
    early = {name.replace("Norm.weight", "Norm.gamma"): each for name, each in model.state_dict().items()}
    for way in WAYS_TO_LOAD[:2]:
        assert same(WithHead.from_pretrained(saved(model, state_dict=dict(early)), **way), model)


@needs("gamma-and-beta-are-loaded", "accelerate >=0.15.0")
def test_gamma_loads_from_the_disk():
    Accelerator(cpu=True)  # the hooks of some releases log through it
    model = filled(WithHead(Config(extra=["gamma"])))
    for path in layouts(model):
        loaded = WithHead.from_pretrained(
            path, device_map={"body": "disk", "LayerNorm": "cpu"}, offload_folder=folder()
        )
        loaded.body._hf_hook.pre_forward(loaded.body)
        assert torch.equal(loaded.body.gamma, model.body.gamma)


def test_a_load_that_meets_no_bug_is_the_same():
    def loaded():
        torch.manual_seed(1)
        models = [AutoModelForCausalLM.from_pretrained(path, torch_dtype=torch.float16, **way) for way in WAYS_TO_LOAD]
        return models, torch.get_rng_state()

    path = saved(gpus.gpt2())
    patched, random_state = loaded()
    assert here.fired() == set()
    hfpatch.deactivate()
    plain, plain_random_state = loaded()
    assert all(map(same, patched, plain))
    assert torch.equal(random_state, plain_random_state)


@needs("failed-load-restores-dtype")
def test_a_failed_build_leaves_the_users_own_default():
    torch.set_default_dtype(torch.float64)
    with pytest.raises(ValueError, match="a mistake"):
        Model._from_config(Config(broken=True), torch_dtype=torch.float16)
    assert torch.get_default_dtype() == torch.float64


@needs("safetensors-need-no-metadata")
def test_files_without_metadata_load_and_a_foreign_format_does_not():
    model = filled(Model(Config()))
    for size in (16, "1GB"):
        path = saved(model, safe_serialization=True, max_shard_size=size)
        for file in map(str, Path(path).glob("*.safetensors")):
            save_file({name: model.state_dict()[name] for name in load_file(file)}, file)
        assert all(same(Model.from_pretrained(path, **way), model) for way in WAYS_TO_LOAD)
    save_file(model.state_dict(), file, {"format": "other"})
    with pytest.raises((OSError, ValueError), match="metadata"):
        Model.from_pretrained(path)


@needs("save-takes-strided-tensors")
def test_a_transposed_weight_is_saved_and_stays_transposed():
    model = filled(Model(Config()))
    model.linear.weight.data = model.linear.weight.data.t()
    assert all(same(Model.from_pretrained(path), model) for path in layouts(model))
    assert not model.linear.weight.is_contiguous()


@needs("save-takes-strided-tensors", "trainer", "transformers >=4.28.0")
def test_trainer_saves_any_module_with_a_transposed_weight():
    model, path = nn.Linear(2, 2), folder()
    model.weight.data = model.weight.data.t()
    gpus.trainer_for(model, save_safetensors=True).save_model(path)
    assert torch.equal(load_file(f"{path}/model.safetensors")["weight"], model.weight)


@needs("from-pretrained-takes-dtype")
def test_every_spelling_of_a_dtype_works_through_the_auto_classes():
    model = gpus.gpt2().half()
    path = saved(model)
    for name in ("dtype", "torch_dtype"):
        assert AutoModelForCausalLM.from_pretrained(path, **{name: "bfloat16"}).dtype == torch.bfloat16
    assert AutoModelForCausalLM.from_config(model.config, dtype="bfloat16").dtype == torch.bfloat16
    assert AutoModelForCausalLM.from_pretrained(path, dtype="auto", **WAYS_TO_LOAD[-1]).dtype == torch.float16
    assert Model.from_pretrained(saved(), dtype=torch.float16, torch_dtype=torch.float64).dtype == torch.float16
    assert torch.get_default_dtype() == torch.float32
    with pytest.raises((ValueError, AttributeError)):
        Model.from_pretrained(saved(), dtype="bfloat17")


@needs("from-pretrained-takes-dtype")
def test_a_dtype_that_is_taken_today_goes_where_it_went(caplog):
    class Own(Model):
        def __init__(self, config, dtype):
            super().__init__(config)
            self.given = dtype

    own = Own.from_pretrained(saved(), dtype=torch.float16)
    assert (own.given, own.dtype) == (torch.float16, torch.float32)
    later = Model.from_pretrained(saved(Model(Config(dtype="float32"))), dtype="float16")
    assert (later.dtype, "pass torch_dtype=" in caplog.text) == (torch.float32, True)
    assert here.fired() == set()


@needs("from-pretrained-takes-dtype", "config-hands-on-dtype")
def test_a_later_releases_checkpoint_loads_with_its_spelling():
    model = gpus.gpt2()
    model.config.dtype = "float32"
    for cls in (AutoModelForCausalLM, type(model)):
        assert cls.from_pretrained(saved(model), dtype=torch.bfloat16).dtype == torch.bfloat16


@needs("device-map-takes-one-device", "accelerate >=0.15.0")
def test_a_gpu_can_be_given_in_any_way():
    gpus.use_two()
    path = saved()
    for device in (1, "cuda:1", torch.device("cuda:1")):
        assert gpus.devices(Model.from_pretrained(path, device_map=device)) == ["cuda:1"]
    with pytest.raises(ValueError, match="please choose"):
        Model.from_pretrained(path, device_map="automatic")


@needs("gamma-and-beta-are-loaded")
def test_a_layer_named_gamma_is_loaded_and_keeps_its_name_and_place():
    class Film(Model):
        def __init__(self, config):
            super().__init__(config)
            self.to_gamma, self.last = nn.BatchNorm1d(2), nn.Linear(2, 2)

        def _init_weights(self, module):
            assert module is not self or isinstance(getattr(self, "to_gamma", self), nn.Module)

    model = filled(Film(Config(extra=["beta", "other"])))
    for path, way in itertools.product(layouts(model), WAYS_TO_LOAD):
        loaded = Film.from_pretrained(path, **way)
        assert same(loaded, model)
        assert list(loaded.state_dict()) == list(model.state_dict())
        assert vars(loaded).keys().isdisjoint({"to_gamma", "beta"})


@needs("gamma-and-beta-are-loaded")
def test_a_key_that_needs_the_renaming_keeps_it():
    model = filled(Model(Config(extra=["gamma"])))
    loaded = Model.from_pretrained(saved(model), config=Config(extra=["gamma", "weight"]))
    assert (loaded.weight.item(), here.fired()) == (model.gamma.item(), set())


@needs("from-pretrained-takes-dtype")
def test_dtype_builds_the_model_once():
    built = []

    class Counted(Model):
        def __init__(self, config):
            built.append(torch.get_default_dtype())
            super().__init__(config)

    assert Counted.from_pretrained(saved(), dtype="float16").dtype == torch.float16
    assert built == [torch.float16]


@needs("from-pretrained-takes-dtype", "peft >=0.5.0", "transformers >=4.35.0")
def test_dtype_keeps_the_adapter_of_a_lora_folder():
    import peft

    base = AutoModelForCausalLM.from_pretrained(saved(gpus.gpt2()))
    adapter = saved(peft.get_peft_model(base, peft.LoraConfig(target_modules=["c_attn"], init_lora_weights=False)))
    right = AutoModelForCausalLM.from_pretrained(adapter, torch_dtype=torch.bfloat16)
    assert any("lora_A" in name for name in right.state_dict())
    for cls, dtype in itertools.product((AutoModelForCausalLM, type(base)), (torch.bfloat16, "bfloat16")):
        assert same(cls.from_pretrained(adapter, dtype=dtype), right)


@needs("failed-load-restores-dtype")
def test_a_default_that_the_load_has_not_set_is_left():
    class Meanwhile(Model):
        def __init__(self, config):
            torch.set_default_dtype(torch.float64)  # as another thread's load would
            raise ValueError("a mistake")

    with pytest.raises(ValueError, match="a mistake"):
        Meanwhile.from_pretrained(saved())
    assert torch.get_default_dtype() == torch.float64
