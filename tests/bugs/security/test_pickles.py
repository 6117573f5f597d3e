"""Ordinary pickles load as before, and no other does."""

import argparse
import collections
import functools
import io
import logging
import os
import pickle
import sys

import numpy
import pytest
import torch
import transformers
from accelerate import Accelerator
from torch.optim.swa_utils import SWALR
from transformers import GPT2LMHeadModel, modeling_utils

import hfpatch
from hfpatch.bugs._shared.probing.hostile import Marker
from hfpatch.bugs._shared.safe_loading.allowed_in_checkpoints import RunState
from hfpatch.bugs._shared.safe_loading.restricted_pickle import Refused, pickle_module
from hfpatch.bugs.transformers._probe_trainer import Line, rows, trainer_for
from hfpatch.bugs.transformers.security._probing import model_folder, saved_gpt2
from tests.stack import here

needs, on_both_ends = pytest.mark.needs, pytest.mark.share("ends")


class Reduced:
    """Pickles as the recipe that it is given."""

    def __init__(self, *recipe):
        self.recipe = recipe

    def __reduce__(self):
        return self.recipe


class Plain:
    pass


class Remover:
    """Like a handle of a temporary file, which acts without being called."""

    def __del__(self):
        pass


def through_a_file(value, **options):
    file = str(model_folder() / "pytorch_model.bin")
    torch.save(value, file, **options)
    return modeling_utils.load_state_dict(file)


@needs("weights-run-no-code", "transformers <4.37.0")
@on_both_ends
def test_weights_may_be_any_tensors_and_plain_data():
    weight, array = torch.nn.Parameter(torch.randn(2, 2)), numpy.arange(6.0).reshape(2, 3)
    tensors = {"tied": weight, "again": weight, "view": weight.detach()[1], "half": torch.ones(2).bfloat16()}
    data = [1e-3, 2**70, {1}, b"\xff", torch.Size([1]), torch.float16, numpy.float32(2), argparse.Namespace(a=1)]
    data += [collections.Counter("aab"), collections.defaultdict(list, a=[1]), torch.device("cpu"), range(3)]
    data += [torch.__version__]
    others = {"array": array, "sparse": torch.eye(2).to_sparse(), "extra": io.BytesIO(b"state")}
    for is_zip, protocol in ((True, 2), (False, 2), (True, 5)):
        options = {"_use_new_zipfile_serialization": is_zip, "pickle_protocol": protocol}
        loaded = through_a_file({**tensors, **others, "data": data}, **options)
        assert all(torch.equal(loaded[name], tensor) for name, tensor in tensors.items())
        assert loaded["tied"] is loaded["again"] and loaded["data"] == data and (loaded["array"] == array).all()
        assert (loaded["sparse"].to_dense().trace(), loaded["extra"].getvalue()) == (2, b"state")


@needs("weights-run-no-code", "transformers <4.37.0")
@on_both_ends
@pytest.mark.parametrize("is_zip", [True, False])
def test_anything_else_is_refused_with_the_file_and_what_it_holds(is_zip):
    marker = Marker()
    refused = [
        (marker, "posix.mkdir"),
        (Plain(), "Plain"),
        (Reduced(getattr, (torch.ones(1), "numpy")), "the attribute 'numpy'"),
        (Reduced(torch.storage._load_from_bytes, (pickle.dumps(marker),)), "_load_from_bytes"),
        (numpy.array([None]), "dtype with fields or objects"),
        (Reduced(numpy.ndarray, ((1,), "O")), "a call of numpy.ndarray"),
        (Reduced(torch.Tensor, ([0.0],), None, None, iter([(0, 1.0)])), "items for an instance of Tensor"),
    ]
    for value, what in refused:
        with pytest.raises(pickle.UnpicklingError, match=rf"pytorch_model\.bin holds .*{what}.*=weights-run-no"):
            through_a_file({"weight": value}, _use_new_zipfile_serialization=is_zip)
    assert not os.path.exists(marker.path)


@needs("weights-run-no-code", "transformers <4.37.0")
@on_both_ends
def test_a_file_of_nothing_but_tensors_cannot_write_into_them():
    """A storage may claim more memory than it has."""
    written = Reduced(*torch.zeros(1).__reduce_ex__(2), None, None, iter([(0, 1.0)]))
    with pytest.raises(pickle.UnpicklingError, match="items for an instance of Tensor"):
        through_a_file({"weight": written})


@needs("weights-run-no-code")
@on_both_ends
def test_a_torchscript_program_is_refused_and_other_loads_are_left_alone():
    file, marker = str(model_folder() / "pytorch_model.bin"), Marker()
    torch.jit.trace(torch.nn.Identity(), torch.ones(1)).save(file)
    with pytest.raises(pickle.UnpicklingError, match="holds a TorchScript program"):
        modeling_utils.load_state_dict(file)
    torch.save(marker, file)
    assert marker.is_left_by(lambda: torch.load(file))


@needs("resume-runs-no-code", "trainer")
@on_both_ends
def test_no_file_of_a_checkpoint_runs_code():
    first = trainer_for(Line(), rows(4), save_strategy="steps", save_steps=1, save_total_limit=2)
    first.train()
    checkpoint = os.path.join(first.args.output_dir, "checkpoint-1")
    for name in ("rng_state.pth", "scheduler.pt", "optimizer.pt"):  # the reverse of the order in which they are read
        marker = Marker()
        torch.save(marker, os.path.join(checkpoint, name))
        with pytest.raises(pickle.UnpicklingError, match=rf"{name} holds posix\.mkdir"):
            trainer_for(Line(), rows(4)).train(checkpoint)
        assert not os.path.exists(marker.path)


@needs("weights-run-no-code")
@on_both_ends
def test_the_other_loaders_of_weights_run_no_code():
    folder, marker = model_folder(), Marker()
    for name in ("adapter.fra.bin", "cache.pt", "cache.pkl"):
        torch.save(marker, folder / name)
    loads = []
    if here.has("transformers >=4.30.0"):
        sizes = {"conv_dim": (8,), "conv_stride": (2,), "conv_kernel": (4,), "num_conv_pos_embedding_groups": 2}
        config = transformers.Wav2Vec2Config(5, 8, 1, 2, 8, adapter_attn_dim=4, do_stable_layer_norm=True, **sizes)
        config.name_or_path = str(folder)
        loads.append(lambda: transformers.Wav2Vec2ForCTC(config).load_adapter("fra"))
    module = sys.modules[transformers.TransfoXLCorpus.__module__]
    for load in (*loads, lambda: module.get_lm_corpus(str(folder), "ptb")):
        with pytest.raises(Exception, match=r"mkdir|Can't load the model"):
            load()
    assert not os.path.exists(marker.path)


@needs("checkpoint-runs-no-code")
@on_both_ends
def test_a_registered_objects_file_runs_no_code_and_changes_nothing_shared():
    accelerator, folder, marker = Accelerator(), str(model_folder()), Marker()
    accelerator.register_for_checkpointing(torch.nn.Identity())
    accelerator.save_state(folder)
    member, rebuild = transformers.IntervalStrategy.STEPS, torch._tensor._rebuild_from_type_v2
    box = functools.partial(argparse.Namespace, as_subclass=type(member))
    refused = [
        (marker, "posix.mkdir"),
        (functools.partial(os.mkdir, marker.path), "posix.mkdir"),
        (logging.FileHandler, "FileHandler"),  # the job would call it
        (Reduced(type(member), ("steps",), {"marker": 1}), "a change to IntervalStrategy"),
        (Reduced(rebuild, (type(member), type(member), ("steps",), {"marker": 1})), "a change to IntervalStrategy"),
        (Reduced(rebuild, (box, "steps", (), {"marker": 1})), "a call of"),
    ]
    for value, what in refused:
        torch.save({"value": value}, os.path.join(folder, "custom_checkpoint_0.pkl"))
        with pytest.raises(pickle.UnpicklingError, match=rf"custom_checkpoint_0\.pkl holds .*{what}"):
            accelerator.load_state(folder)
    assert not os.path.exists(marker.path) and not hasattr(member, "marker")


class Maker:
    def __init__(self, path):
        os.mkdir(path)


def _named(cls):
    return f"c{cls.__module__}\n{cls.__name__}\n".encode()


def _plain(value):
    return pickle.dumps(value, protocol=2)[2:-1]


@needs("checkpoint-runs-no-code")
@on_both_ends
@pytest.mark.parametrize("way", ["renamed method", "renamed later", "kept class"])
def test_what_only_holds_data_calls_nothing_for_the_file(way):
    path, policy = str(model_folder() / "marker"), RunState()
    new, build, call = pickle.EMPTY_TUPLE + pickle.NEWOBJ, pickle.BUILD, pickle.REDUCE
    config, renames = _named(transformers.GPT2Config) + new, {"__setstate__": "save_pretrained"}
    put, get = pickle.BINPUT + b"\x63", pickle.BINGET + b"\x63"
    output = _named(transformers.modeling_outputs.BaseModelOutput) + _named(Maker) + pickle.TUPLE1 + call
    rows = _named(collections.UserList) + new + pickle.EMPTY_DICT + _plain("data") + output + pickle.SETITEM + build
    attributes = pickle.NONE + pickle.EMPTY_DICT + _plain("__dict__") + pickle.EMPTY_DICT + put + pickle.SETITEM
    late = get + _plain("attribute_map") + _plain(renames) + pickle.SETITEM + pickle.POP
    method = pickle.EMPTY_DICT + _plain("__setstate__") + _named(functools.partial) + rows + call + pickle.SETITEM
    start = {
        "renamed method": config + _plain({"attribute_map": renames}) + build,
        "renamed later": config + attributes + pickle.TUPLE2 + build + late,
        "kept class": _named(argparse.Namespace) + new + method + build,
    }[way]
    with pytest.raises(Refused):
        pickle_module(policy).load(io.BytesIO(start + _plain(path) + build + pickle.STOP))
    assert not os.path.exists(path)


@needs("checkpoint-runs-no-code", "torch <2.6.0")
@on_both_ends
def test_a_saved_state_may_hold_the_jobs_own_schedulers_and_nothing_that_acts():
    schedulers, accelerator, model = torch.optim.lr_scheduler, Accelerator(), torch.nn.Linear(1, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    # These hold a bound or a static method, a static method, and a Counter.
    parts = [schedulers.OneCycleLR(optimizer, 0.2, 9), SWALR(optimizer, 0.1), schedulers.MultiStepLR(optimizer, [2])]
    schedule = schedulers.SequentialLR(optimizer, parts, [4, 8])
    schedule.notes = [Plain(), functools.partial(max, 0)]
    accelerator.prepare(model, optimizer, schedule)
    folder, saved_at = str(model_folder()), schedule.last_epoch
    accelerator.save_state(folder)
    schedule.last_epoch += 1
    accelerator.load_state(folder)
    assert schedule.last_epoch == saved_at

    for value, what in ((Remover(), "Remover"), (Reduced(Plain, ()), "a call of .*Plain"), (os.getcwd, "getcwd")):
        torch.save({"notes": value}, os.path.join(folder, "scheduler.bin"))
        with pytest.raises(pickle.UnpicklingError, match=rf"scheduler\.bin holds .*{what}"):
            accelerator.load_state(folder)


@needs("safetensors-only", "transformers >=4.35.0")
@on_both_ends
def test_safetensors_only_is_on_by_its_id_alone():
    folder = saved_gpt2()
    hfpatch.activate(enable="opt-in")
    assert here.record("safetensors-only").state == "available"
    hfpatch.activate(enable="safetensors-only")
    weights = GPT2LMHeadModel.from_pretrained(str(folder)).state_dict()
    assert torch.equal(pickle.loads(pickle.dumps(torch.ones(1))), torch.ones(1))
    (folder / "model.safetensors").unlink()
    torch.save(weights, folder / "pytorch_model.bin")
    with pytest.raises(pickle.UnpicklingError, match=r"pytorch_model\.bin is not a safetensors file"):
        GPT2LMHeadModel.from_pretrained(str(folder))
