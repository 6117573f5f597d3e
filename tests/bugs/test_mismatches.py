"""Arguments are honoured, stand-ins refuse real use, and loading stays as safe as it was."""

import argparse
import gc
import os
import pickle
import re
import sys
import tempfile
import weakref
import zipfile

import numpy
import pytest
import torch
import transformers
from accelerate import Accelerator

from hfpatch.bugs._shared.probing.smallest_run import line_trainer
from tests.stack import here
from tests.stack.forks import on_two_ranks

needs = pytest.mark.needs


def batches(accelerator, **options):
    loader = accelerator.prepare(torch.utils.data.DataLoader(range(7), batch_size=2, **options))
    return type(loader).__name__, [batch.tolist() for batch in loader]


@needs("accelerator-takes-loader-options")
@pytest.mark.parametrize(
    "options",
    [
        {"dispatch_batches": None, "split_batches": True},
        {"dispatch_batches": True},
        {"even_batches": False},
        {"use_seedable_sampler": True},
    ],
    ids=str,
)
def test_each_loader_option_does_what_its_new_spelling_does(options):
    from accelerate.utils import DataLoaderConfiguration

    def run():
        results = []
        for kwargs in (options, {"dataloader_config": DataLoaderConfiguration(**options)}, {}):
            torch.manual_seed(0)
            results.append(batches(Accelerator(**kwargs), shuffle="use_seedable_sampler" in options))
        return results

    old_way, new_way, default = zip(*on_two_ranks(run))
    assert old_way == new_way != default


@needs("accelerator-takes-loader-options")
def test_the_callers_configuration_is_kept_and_not_changed():
    from accelerate.utils import DataLoaderConfiguration

    configuration = DataLoaderConfiguration(non_blocking=True)
    accelerator = Accelerator(dataloader_config=configuration, dispatch_batches=True)
    assert (accelerator.non_blocking, accelerator.dispatch_batches, configuration.dispatch_batches) == (
        True,
        True,
        None,
    )


def order(seed):
    return torch.randperm(8, generator=torch.Generator().manual_seed(seed)).tolist()


@needs("accelerator-takes-seedable-sampler")
@pytest.mark.parametrize("dispatch", [False, True])
def test_a_seedable_shuffle_follows_the_seed_and_the_epoch_on_two_ranks(dispatch):
    def run():
        accelerator = Accelerator(use_seedable_sampler=True, dispatch_batches=dispatch)
        torch.manual_seed(3)
        loader = accelerator.prepare(torch.utils.data.DataLoader(range(8), batch_size=2, shuffle=True))
        torch.rand(1 + accelerator.process_index)
        epochs = [[row for batch in loader for row in accelerator.gather(batch).tolist()] for _ in range(2)]
        loader.set_epoch(7)
        return [*epochs, [row for batch in loader for row in accelerator.gather(batch).tolist()]]

    assert on_two_ranks(run) == [[order(3), order(4), order(10)]] * 2


@needs("accelerator-takes-seedable-sampler", "accelerate >=0.24.0")
def test_an_option_that_cannot_be_honoured_is_reported(caplog):
    Accelerator(use_seedable_sampler=False)
    assert "use_seedable_sampler=False cannot be honoured" in caplog.text


@needs("optimizer-modes-are-optional")
def test_an_optimizer_with_modes_still_gets_them():
    class WithModes(torch.optim.SGD):
        def train(self):
            self.mode = "train"

        def eval(self):
            self.mode = "eval"

    plain = WithModes([torch.zeros(1)], lr=1)
    prepared = Accelerator().prepare(plain)
    assert [(prepared.train(), plain.mode), (prepared.eval(), plain.mode)] == [(None, "train"), (None, "eval")]
    assert here.record("optimizer-modes-are-optional").fired == 0


@needs("unwrap-takes-keep-torch-compile")
def test_keep_torch_compile_is_honoured():
    model, unwrap = torch.nn.Linear(1, 1), Accelerator().unwrap_model
    compiled = torch.compile(parallel := torch.nn.DataParallel(model), backend="eager")
    assert unwrap(compiled, keep_torch_compile=False) is unwrap(compiled, True, False) is model
    assert unwrap(model=compiled, keep_torch_compile=False) is unwrap(model, keep_torch_compile=False) is model
    assert compiled._orig_mod is parallel
    assert unwrap(compiled, keep_torch_compile=True) is unwrap(compiled) is compiled


@needs("peft-imports-on-other-transformers")
def test_a_stand_in_class_names_the_release_that_it_needs():
    cache_names = ("EncoderDecoderCache", "HybridCache")
    caches = (getattr(sys.modules["peft.peft_model"], name, None) for name in cache_names)
    stand_in = next(each for each in caches if "hfpatch" in str(each.__doc__))
    assert not hasattr(transformers, stand_in.__name__)  # code that probes for it sees no change
    assert here.has("transformers >=4.52.0") or "transformers.modeling_layers" not in sys.modules

    class Derived(stand_in):
        pass

    assert not isinstance((), stand_in)
    for use in (stand_in, Derived, lambda: stand_in.from_legacy_cache(())):
        with pytest.raises((RuntimeError, AttributeError), match=rf"{stand_in.__name__} needs transformers>=4\."):
            use()


@needs("parallelism-config-is-optional")
def test_asking_for_parallelism_names_the_release_that_it_needs():
    with pytest.raises(RuntimeError, match=r"needs accelerate>=1\.10\.1"):
        transformers.HfArgumentParser(transformers.TrainingArguments).parse_args(["--parallelism_config", "{}"])


@needs("trainer-imports-on-old-accelerate")
def test_hardware_that_accelerate_cannot_drive_is_not_denied(tmp_path):
    import accelerate.utils
    from transformers.trainer import is_mlu_available

    assert not hasattr(accelerate.utils, "is_mlu_available")
    assert is_mlu_available() is False
    (tmp_path / "torch_mlu.py").touch()
    sys.path.append(str(tmp_path))
    assert is_mlu_available() is False
    torch.mlu = argparse.Namespace(is_available=lambda: True)
    with pytest.raises(RuntimeError, match=r"needs accelerate>=0\.29\.0"):
        is_mlu_available()


@needs("peft-imports-on-old-accelerate", "peft >=0.15.0")
def test_clear_device_cache_collects_garbage_when_asked():
    from accelerate.utils import memory
    from peft.utils.loftq_utils import clear_device_cache

    assert not hasattr(memory, "clear_device_cache")
    gc.disable()
    cycle = torch.nn.Module()
    vars(cycle)["itself"] = cycle
    reference = weakref.ref(cycle)
    del cycle
    clear_device_cache()
    assert reference() is not None
    clear_device_cache(garbage_collection=True)
    assert reference() is None


class MakesFolder:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def trainer_checkpoint():
    trainer = line_trainer(save_strategy="steps", save_steps=4)
    trainer.train()
    folder = f"{trainer.args.output_dir}/checkpoint-4"
    return f"{folder}/rng_state.pth", lambda: trainer._load_rng_state(folder)


def accelerator_checkpoint():
    accelerator, folder = Accelerator(), tempfile.mkdtemp()
    accelerator.save_state(folder)
    return f"{folder}/random_states_0.pkl", lambda: accelerator.load_state(folder)


each_loader = pytest.mark.parametrize(
    "checkpoint",
    [
        pytest.param(trainer_checkpoint, marks=needs("trainer-resumes-on-new-torch")),
        pytest.param(accelerator_checkpoint, marks=needs("load-state-restores-random-state")),
    ],
)


@each_loader
@pytest.mark.parametrize("extra", ["code", "objects", "floats"])
def test_a_file_with_any_other_global_is_still_refused(checkpoint, extra, tmp_path):
    file, load = checkpoint()
    states = torch.load(file, weights_only=False)
    others = {"code": MakesFolder(str(tmp_path / "made")), "objects": numpy.array([None]), "floats": numpy.zeros(1)}
    torch.save({**states, "extra": others[extra]}, file)
    listed, first = set(torch.serialization.get_safe_globals()), torch.rand(1)
    if checkpoint is trainer_checkpoint or here.has("load-state-accepts-missing-step"):  # they cannot do without it
        with pytest.raises(pickle.UnpicklingError):
            load()
    else:
        load()  # accelerate logs a refusal and goes on
    assert torch.rand(1) != first
    assert not (tmp_path / "made").exists()
    assert set(torch.serialization.get_safe_globals()) == listed


@each_loader
def test_the_allow_list_is_left_as_the_user_had_it(checkpoint):
    file, load = checkpoint()
    torch.serialization.add_safe_globals([numpy.ndarray, MakesFolder])
    listed, first = set(torch.serialization.get_safe_globals()), numpy.random.rand()
    load()
    assert numpy.random.rand() == first
    assert set(torch.serialization.get_safe_globals()) == listed
    with pytest.raises(pickle.UnpicklingError):
        torch.load(file, weights_only=True)


@each_loader
@needs("torch >=2.6.0")
@pytest.mark.parametrize("home", ["numpy.core.multiarray", "numpy._core.multiarray"])
def test_a_checkpoint_from_either_major_release_of_numpy(checkpoint, home):
    file, load = checkpoint()
    first = numpy.random.rand()
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, re.sub(rb"numpy\._?core\.multiarray", home.encode(), data))
    load()
    assert numpy.random.rand() == first
