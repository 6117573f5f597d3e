"""Hooks, offloading and load_checkpoint_in_model()."""

import copy
import json

import accelerate
import pytest
import torch
from accelerate import hooks, utils
from torch import nn

import hfpatch
from hfpatch.bugs._shared.probing.folders import folder
from hfpatch.bugs._shared.probing.models import Pair, half_on_disk
from hfpatch.bugs.accelerate.offload._probing import checkpoint_of, tied_pair
from hfpatch.catalog.entries import KINDS
from tests import gpus
from tests.stack import here

needs = pytest.mark.needs
X = torch.ones(1, 2)


def checkpoints(tensors):
    """The same tensors in each layout that the release reads."""
    writers = {"bin": torch.save}
    if here.has("accelerate >=0.17.0"):
        from safetensors.torch import save_file

        writers["safetensors"] = lambda part, path: save_file(part, path, {"format": "pt"})
    for suffix, write in writers.items():
        whole, shards = f"{folder()}/whole.{suffix}", folder()
        write(dict(tensors), whole)
        yield whole
        files = {name: f"{number % 2}.{suffix}" for number, name in enumerate(tensors)}
        for file in set(files.values()):
            write({name: tensors[name] for name in tensors if files[name] == file}, f"{shards}/{file}")
        with open(f"{shards}/model.index.json", "w") as index:
            json.dump({"weight_map": files}, index)
        yield shards


def load_and_dispatch(model, checkpoint, device_map, **options):
    offloaded = folder()
    accelerate.load_checkpoint_in_model(model, checkpoint, device_map, offloaded, **options)
    return accelerate.dispatch_model(model, device_map, main_device="cpu", offload_dir=offloaded)


def normed(mean=0):
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2)).eval()
    model[1].running_mean.fill_(mean)
    return model


@needs("disk-offload-loads-buffers")
def test_buffers_on_the_disk_come_from_any_checkpoint():
    saved = normed(mean=5)
    for checkpoint in checkpoints(saved.state_dict()):
        with accelerate.init_empty_weights():
            model = normed()
        assert torch.equal(load_and_dispatch(model, checkpoint, {"0": "cpu", "1": "disk"})(X), saved(X))
    model = normed()
    accelerate.load_checkpoint_in_model(model, checkpoint, {"0": "cpu", "1": "disk"}, folder(), "bfloat16")
    assert (model[1].running_mean.dtype, model[1].num_batches_tracked.dtype) == (torch.bfloat16, torch.int64)


@needs("accelerate >=0.16.0")
def test_a_load_that_meets_no_bug_is_the_same():
    def loaded():
        model = normed()
        accelerate.load_checkpoint_in_model(model, checkpoint, {"0": "cpu", "1": "disk"}, folder(), dtype)
        return repr([(name, each.dtype, each) for name, each in model.state_dict().items()])

    dtype = None if here.has("offloaded-weights-take-dtype") else torch.float16
    checkpoint = checkpoint_of(normed().state_dict())
    patched = loaded()
    assert here.fired() == set()
    hfpatch.deactivate()
    assert loaded() == patched


@needs("checkpoint-skips-unexpected-keys")
def test_extra_keys_are_skipped_and_named(caplog):
    saved = Pair()
    extra = {name: torch.ones(1) for name in ("first.inv_freq", "second.old.weight", "value_head.weight")}
    for checkpoint in checkpoints({**saved.state_dict(), **extra}):
        model = load_and_dispatch(Pair(), checkpoint, {"first": "cpu", "second": "disk"}, offload_state_dict=True)
        assert torch.equal(model(X), saved(X))
    assert all(name in caplog.text for name in extra)
    with pytest.raises(ValueError, match="doesn't have any device set"):
        accelerate.load_checkpoint_in_model(Pair(), checkpoint, {"first": "cpu"})


@needs("checkpoint-skips-unexpected-keys")
def test_a_non_persistent_buffer_in_a_checkpoint_is_still_loaded():
    model = Pair()
    model.register_buffer("table", torch.zeros(1), persistent=False)
    accelerate.load_checkpoint_in_model(model, checkpoint_of({"table": torch.ones(1)}), {"": "cpu"})
    assert (model.table.item(), here.fired()) == (1, set())


@needs("ties-follow-loaded-weight")
@pytest.mark.parametrize("saved_as", ["transformer.weight", "lm_head.weight"])
def test_either_name_fills_a_tied_pair(saved_as):
    for checkpoint in checkpoints({saved_as: torch.ones(4, 2)}):
        model = tied_pair().to("meta")
        model.lm_head.weight = model.transformer.weight
        accelerate.load_checkpoint_in_model(model, checkpoint, {"": "cpu"})
        assert model.lm_head.weight is model.transformer.weight
        assert model.lm_head.weight.sum() == 8


@needs("ties-follow-loaded-weight")
@pytest.mark.share("named")
@pytest.mark.parametrize("offloaded", ["transformer", "lm_head"])
def test_offloading_one_name_leaves_the_other_its_weight(offloaded):
    model, tokens = tied_pair(), torch.tensor([1, 3])
    expected = model.lm_head(model.transformer(tokens))
    places = {"transformer": "cpu", "lm_head": "cpu", offloaded: "disk"}
    accelerate.dispatch_model(model, places, main_device="cpu", offload_dir=folder())
    for _ in range(2):
        assert torch.equal(model.lm_head(model.transformer(tokens)), expected)


def test_one_load_meets_every_bug_at_once():
    def build(mean):
        model = nn.Sequential(tied_pair(), normed(mean))
        model[0].register_buffer("position", torch.tensor([2049 * bool(mean)]))
        return model

    hfpatch.activate(enable="opt-in", strict=True)
    saved = build(5).state_dict()
    tensors = {name: each for name, each in saved.items() if "lm_head" not in name}
    for checkpoint in checkpoints({**tensors, "extra": torch.ones(1)}):
        model = build(0).to("meta")
        model[0].lm_head.weight = model[0].transformer.weight
        places = {"0": "cpu", "1": "disk"}
        accelerate.load_checkpoint_in_model(model, checkpoint, places, folder(), torch.float16, True)
        assert model[0].lm_head.weight is model[0].transformer.weight
        assert torch.equal(model[0].lm_head.weight.half(), saved["0.lm_head.weight"].half())
        assert (model[0].position.item(), model[1][1].running_mean.tolist()) == (2049, [5, 5])


@needs("tied-checkpoint-needs-no-map")
def test_a_tied_model_loads_without_a_map():
    saved = tied_pair()
    for checkpoint in checkpoints({name: each.clone() for name, each in saved.state_dict().items()}):
        model = accelerate.load_checkpoint_and_dispatch(tied_pair(), checkpoint)
        assert model.lm_head.weight is model.transformer.weight
        assert torch.equal(model.lm_head.weight, saved.lm_head.weight)


@needs("offload-dtype-spares-integers")
def test_offloaded_integers_reach_forward_whole():
    class Position(nn.Linear):
        def forward(self, x):
            return self.position.clone()

    model = nn.Sequential(nn.Linear(2, 2), Position(2, 2))
    model[1].register_buffer("position", torch.tensor([2049]))
    options = {"offload_folder": folder(), "offload_buffers": True, "dtype": torch.float16}
    places = {"0": "cpu", "1": "disk"}
    accelerate.load_checkpoint_and_dispatch(model, checkpoint_of(model.state_dict()), places, **options)
    assert (model[1](X).item(), model[1].weight.dtype) == (2049, torch.float16)


@needs("set-tensor-checks-shape")
def test_a_wrong_shape_is_told_of_and_on_request_refused(caplog):
    class Packed(nn.Parameter):
        pass

    def set_weight(kind, rows):
        module = nn.Linear(2, 2)
        module.weight = kind(module.weight.data)
        utils.set_module_tensor_to_device(module, "weight", "cpu", torch.ones(rows, 2))
        return len(module.weight)

    set_weight(nn.Parameter, 2)
    assert "meets a known bug" not in caplog.text
    assert set_weight(nn.Parameter, 3) == 3
    assert "HFPATCH_ENABLE=set-tensor-checks-shape" in caplog.text
    hfpatch.activate(enable="set-tensor-checks-shape")
    assert set_weight(Packed, 3) == 3
    with pytest.raises(ValueError, match=r'\[3, 2\]\) in "weight"'):
        set_weight(nn.Parameter, 3)


class Rotary(nn.Linear):
    """Replaces its table as it runs, as a rotary cache does."""

    def __init__(self):
        super().__init__(2, 2)
        self.register_buffer("table", torch.ones(1), persistent=False)
        self.register_buffer("saved", torch.ones(1))

    def forward(self, x):
        self.register_buffer("table", self.table * 2, persistent=False)
        return super().forward(x) * self.table * self.saved


@needs("offload-keeps-unsaved-buffers")
@pytest.mark.parametrize("preload", [None, ["Sequential"]], ids=["", "preloaded"])
def test_unsaved_buffers_stay_on_the_execution_device(preload):
    gpus.use_two()
    model = Pair()
    model.second = nn.Sequential(Rotary())
    plain, rotary = copy.deepcopy(model), model.second[0]
    places = {"first": 0, "second": "cpu"}
    accelerate.dispatch_model(model, places, offload_buffers=True, preload_module_classes=preload)
    for _ in range(2):
        assert torch.allclose(model(X.cuda()).cpu(), plain(X))
    assert (rotary.table.device.type, rotary.saved.device.type) == ("cuda", "meta")
    for module in model.modules():
        hooks.remove_hook_from_module(module)
    assert (rotary.table.device.type, rotary.table.item()) == ("cpu", 4)


@needs("offload-keeps-unsaved-buffers")
def test_a_hook_that_holds_its_own_buffers_still_offloads_them():
    rotary = hooks.add_hook_to_module(Rotary(), hooks.AlignDevicesHook("cpu", offload=True, offload_buffers=True))
    rotary(X)
    assert (rotary.table.is_meta, here.fired()) == (True, set())


@needs("buffer-lookup-changes-nothing")
def test_the_lookup_gives_the_same_names_and_keeps_none():
    from accelerate.utils.modeling import get_non_persistent_buffers

    model = nn.Sequential(Rotary())
    assert get_non_persistent_buffers(model, True) == {"table"}
    assert (model._non_persistent_buffers_set, here.fired()) == (set(), set())


@needs("hooked-copy-uses-own-weights")
@pytest.mark.unpatched
def test_only_the_copy_of_a_dispatched_model_changes():
    model = half_on_disk()  # hooked before hfpatch came
    forwards, before = [each.forward for each in model.modules()], model(X)
    hfpatch.activate(strict=True)
    copy.copy(model), copy.deepcopy(Pair())
    assert here.fired() == set()
    twin = copy.deepcopy(copy.deepcopy(model))
    assert torch.equal(twin(X), before)
    twin.first = nn.Identity()
    assert torch.equal(twin(X), model.second(X))
    assert torch.equal(model(X), before)
    assert ([each.forward for each in model.modules()], twin.second.weight.is_meta) == (forwards, True)


@needs("hooked-copy-uses-own-weights")
def test_a_reference_copy_of_a_split_model_does_not_follow_training():
    gpus.use_two()
    model, ids = gpus.gpt2(gpus.SPLIT), torch.arange(4)[None]
    reference, before = copy.deepcopy(model), model(ids).logits
    for parameter in model.parameters():
        parameter.data.mul_(2)
    assert torch.equal(reference(ids).logits, before)


@needs("remove-hooks-restores-to")
def test_removing_hooks_gives_back_the_methods_that_were_there():
    model = Pair()
    own = model.cuda = lambda: "the user's"
    for _ in range(2):
        accelerate.dispatch_model(model, {"first": "cpu", "second": "disk"}, offload_dir=folder(), state_dict={})
        model.second = nn.Linear(2, 2)
    hooks.remove_hook_from_module(model, recurse=True)
    assert ("to" in vars(model), model.cuda) == (False, own)


@needs("empty-weights-stay-frozen")
def test_empty_weights_keep_requires_grad_and_leave_no_trace():
    class Fixed(nn.Parameter):  # upstream's fix fails on a constructor like this
        def __new__(cls, data):
            return super().__new__(cls, data, requires_grad=False)

    register, integers = nn.Module.register_parameter, nn.Parameter(torch.ones(1).char(), False)
    with accelerate.init_empty_weights():
        model = Pair()
        model.fixed = Fixed(torch.ones(1).char())
        assert here.fired() == set()
        with accelerate.init_empty_weights():
            model.integers, model.table = integers, nn.Embedding.from_pretrained(torch.ones(2, 2))
    frozen = {name for name, each in model.named_parameters() if not each.requires_grad}
    assert frozen == {"fixed", "integers", "table.weight"}
    assert all(each.is_meta for each in model.parameters())
    assert (nn.Module.register_parameter, vars(integers), vars(model.integers)) == (register, {}, {})


@needs("ties-include-shared-layers")
def test_known_ties_and_plans_stay_as_they_were():
    def answers():
        shared = nn.Sequential(*[nn.Linear(2, 2)] * 2, nn.Linear(2, 2))
        return utils.find_tied_parameters(gpus.gpt2()), accelerate.infer_auto_device_map(shared, {"cpu": 1000})

    hfpatch.activate(enable="ties-include-shared-layers", disable=KINDS)
    patched = answers()
    assert here.fired() == set()
    hfpatch.deactivate()
    assert (answers(), type(answers()[0])) == (patched, type(patched[0]))


@needs("ties-include-shared-layers", "accelerate >=0.18.0")
def test_three_names_in_one_module_are_loaded_as_one():
    model = nn.Module()
    model.a = model.b = model.c = nn.Parameter(torch.zeros(1))
    accelerate.load_checkpoint_in_model(model, checkpoint_of(dict.fromkeys("abc", torch.ones(1))), {"": "cpu"})
    assert model.a is model.b is model.c


@needs("device-map-places-lone-tensors")
def test_a_nested_parameter_of_a_tied_model_goes_to_the_next_device():
    model = nn.Sequential(tied_pair(), Pair())
    model[1].table = nn.Parameter(torch.ones(999))
    plan = accelerate.infer_auto_device_map(model, {0: 200, 1: 100, "cpu": 10**6})
    assert plan.get("1.table", plan.get("1")) == "cpu"
    assert plan["0"] in (0, 1)
    assert vars(model[1].table) == {}


@needs("max-memory-takes-any-size")
def test_sizes_are_those_of_the_fixed_release():
    sizes = {"0GiB": 0, "0MB": 0, 0: 0, "1.5GiB": 3 * 2**29, "0.5kB": 500, "1.5Mb": 187500, "2KiB": 2048}
    assert {size: utils.convert_file_size_to_int(size) for size in sizes} == sizes
    for wrong in ("-1.5GiB", "1.5", "muchGB"):
        with pytest.raises(ValueError):
            utils.convert_file_size_to_int(wrong)


@needs("disk-offload-loads-buffers", "accelerate >=0.16.0")
def test_a_stale_table_on_the_disk_is_left_alone():
    model = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2))
    model[1].register_buffer("inv_freq", torch.ones(2), persistent=False)
    model[1].register_buffer("mask", torch.ones(4))
    tensors = {**model.state_dict(), "1.inv_freq": torch.zeros(2), "1.mask": torch.zeros(2)}
    accelerate.load_checkpoint_in_model(model, checkpoint_of(tensors), {"0": "cpu", "1": "disk"}, folder())
    assert (model[1].inv_freq.tolist(), model[1].mask.tolist(), here.fired()) == ([1, 1], [1] * 4, set())


@needs("checkpoint-skips-unexpected-keys")
@pytest.mark.parametrize(
    "places,error", [({"": "cpu"}, AttributeError), ({"first": "cpu", "second": "cpu"}, ValueError)]
)
def test_weights_under_other_names_are_still_refused(places, error):
    for checkpoint in checkpoints({f"module.{name}": each for name, each in Pair().state_dict().items()}):
        with pytest.raises(error, match="module"):
            accelerate.load_checkpoint_in_model(Pair(), checkpoint, places)


@needs("ties-include-shared-layers")
def test_an_empty_transformers_model_keeps_its_answer():
    with accelerate.init_empty_weights():
        model = gpus.gpt2()
    model.transformer.h[1] = model.transformer.h[0]
    assert "transformer.h" not in str(utils.find_tied_parameters(model))
    assert "transformer.h.1.ln_1.weight" in str(utils.find_tied_parameters(model.to_empty(device="cpu")))


@needs("empty-weights-stay-frozen", "torch >=2.0.0")  # before that, an embedding is frozen only after it is built
@pytest.mark.unpatched
@pytest.mark.parametrize("only_trainable", [True, False])
@pytest.mark.parametrize("rows", [2, 3])  # with 2, the table has the shape of the weight beside it
def test_a_run_that_trained_a_frozen_table_resumes_as_it_would_have_gone_on(rows, only_trainable):
    def build():
        with accelerate.init_empty_weights():
            model = nn.Sequential(nn.Linear(2, 2), nn.Embedding.from_pretrained(torch.ones(rows, 2)), nn.Linear(2, 2))
        for name, each in list(model.named_parameters()):
            utils.set_module_tensor_to_device(model, name, "cpu", torch.ones(each.shape))
        return model, torch.optim.Adam([p for p in model.parameters() if p.requires_grad or not only_trainable], 0.1)

    def step(model, optimizer):
        model[2](model[0](X) * model[1](torch.tensor([1]))).square().sum().backward()
        optimizer.step()
        optimizer.zero_grad()
        return [each.tolist() for each in model.parameters()]

    first = build()
    step(*first)
    hfpatch.activate(strict=True)
    resumed = build()
    assert not resumed[0][1].weight.requires_grad
    for new, old in zip(resumed, first):
        new.load_state_dict(copy.deepcopy(old.state_dict()))
    assert step(*resumed) == step(*first)


@needs("remove-hooks-restores-to")
def test_a_copy_that_is_unhooked_later_casts_itself():
    model = half_on_disk()
    twin = copy.deepcopy(model)
    hooks.remove_hook_from_module(twin, recurse=True)
    twin.to(torch.float64)
    assert (model.first.weight.dtype, twin.first.weight.dtype) == (torch.float32, torch.float64)


@pytest.mark.parametrize(
    "tied",
    [
        pytest.param(True, marks=needs("tied-checkpoint-needs-no-map")),
        pytest.param(False, marks=needs("load-and-dispatch-needs-no-map")),
    ],
)
def test_an_empty_model_without_a_map_keeps_its_error(tied, caplog):
    def build():
        model = Pair()
        model.second.weight = model.first.weight if tied else model.second.weight
        return model

    with accelerate.init_empty_weights():
        empty = build()
    empty.second.weight = empty.first.weight if tied else empty.second.weight
    with pytest.raises((TypeError, AttributeError), match="NoneType"):
        accelerate.load_checkpoint_and_dispatch(empty, checkpoint_of(build().state_dict()))
    assert "needs a device map" in caplog.text


@needs("checkpoint-skips-unexpected-keys")
@pytest.mark.share("ends")
def test_keys_are_not_skipped_while_a_parameter_has_no_value():
    normed = nn.Sequential(nn.utils.weight_norm(nn.Linear(2, 2)))
    with pytest.raises(ValueError, match=r"weight_[gv]"):
        accelerate.load_checkpoint_in_model(
            nn.Sequential(nn.Linear(2, 2)), checkpoint_of(normed.state_dict()), {"": "cpu"}
        )


@needs("ties-follow-loaded-weight")
@pytest.mark.share("ends")
def test_a_tied_pair_that_is_saved_under_both_names_stays_one_tensor():
    model = Pair()
    model.second.weight = model.first.weight
    accelerate.load_checkpoint_in_model(model, checkpoint_of(model.state_dict()), {"": "cpu"})
    assert model.second.weight is model.first.weight


@needs("hooked-copy-uses-own-weights", "accelerate >=0.19.0")
@pytest.mark.share("named")
@pytest.mark.parametrize("order", ["hooks, autocast", "autocast, hooks", "hooks, own"])
def test_a_copy_computes_with_its_own_weights_through_other_wrappers(order):
    model, accelerator = Pair(), accelerate.Accelerator(mixed_precision="bf16", cpu=True)
    for wrapper in order.split(", "):
        if wrapper == "hooks":
            hooks.add_hook_to_module(model, hooks.AlignDevicesHook("cpu"))
        elif wrapper == "autocast":
            accelerator.prepare(model)
        else:
            model.forward = (lambda inner: lambda x: inner(x) * 2)(model.forward)
    before, twin = model(X).detach(), copy.deepcopy(model)
    nn.init.zeros_(model.second.weight)
    assert torch.equal(twin(X), before) and not torch.equal(model(X), before)
