"""What projects do to Trainer and to transformers, on the real library."""

import importlib
import inspect
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from types import ModuleType

import pytest
import transformers
from accelerate import Accelerator
from transformers import Trainer

import hfpatch
from hfpatch.cli.verify.outcome import Outcome
from tests import gpus
from tests.stack import here

OFFLOADED = "trainer-keeps-offloaded-model"
with_a_trainer_patch = pytest.mark.needs("trainer", OFFLOADED)


def trains_offloaded(cls=Trainer):
    return gpus.train_placed(gpus.GPU_AND_CPU, cls=cls) == {
        "devices": ["cuda:0", "meta"],
        "n_gpu": 1,
        "right_losses": True,
    }


def executed_again(method, source_of=Trainer):
    """As Unsloth does, and as a subclass that pastes the method does."""
    namespace = dict(vars(transformers.trainer))
    exec(textwrap.dedent(inspect.getsource(getattr(source_of, method))), namespace)
    return namespace[method]


@with_a_trainer_patch
def test_a_subclass_with_its_own_loop_and_accelerator():
    own = [name for name in ("_inner_training_loop", "create_accelerator_and_postprocess") if hasattr(Trainer, name)]
    assert trains_offloaded(type("Own", (Trainer,), {name: executed_again(name) for name in own}))
    assert "bypassed" not in here.record(OFFLOADED).reason


@with_a_trainer_patch
@pytest.mark.unpatched
@pytest.mark.parametrize("when", ["before", "after"])
def test_assignments_onto_trainer(when):
    calls = []

    def assign():
        old_init = Trainer.__init__
        Trainer.__init__ = lambda self, *args, **kwargs: calls.append("init") or old_init(self, *args, **kwargs)
        Trainer.get_train_dataloader = executed_again("get_train_dataloader")

    for step in (assign, hfpatch.activate) if when == "before" else (hfpatch.activate, assign):
        step()
    assert trains_offloaded()
    assert (calls, here.record(OFFLOADED).state) == (["init"], "applied")


@with_a_trainer_patch
def test_re_executed_source_replaces_a_patch_and_status_says_so():
    Trainer._move_model_to_device = executed_again("_move_model_to_device")
    assert here.record(OFFLOADED).state == "displaced"
    assert "Trainer._move_model_to_device has been replaced" in here.record(OFFLOADED).reason


@with_a_trainer_patch
def test_a_private_copy_of_trainer_is_named_and_still_gets_the_accelerate_patches():
    private = sys.modules["private_trainer"] = ModuleType("private_trainer")
    private.__package__ = "transformers"
    exec(inspect.getsource(transformers.trainer), vars(private))
    assert "bypassed by private_trainer.Trainer._move_model_to_device" in here.record(OFFLOADED).reason
    gpus.use_two()
    model = gpus.WithHead(gpus.gpt2(gpus.SPLIT))
    accelerator = getattr(gpus.trainer_for(gpus.gpt2(), cls=private.Trainer), "accelerator", None) or Accelerator()
    assert gpus.devices(accelerator.prepare(model).head) == ["cuda:0"]


@with_a_trainer_patch
def test_reloading_trainer():
    assert trains_offloaded(importlib.reload(transformers.trainer).Trainer)
    assert here.record(OFFLOADED).state == "applied"


@pytest.mark.needs("trainer")
def test_flags_forced_by_hand():
    gpus.use_two()
    model = gpus.gpt2(gpus.SPLIT)
    model.is_parallelizable = model.model_parallel = True
    trainer = gpus.trainer_for(model)
    assert (model.is_parallelizable, model.model_parallel, trainer.is_model_parallel) == (True, True, True)
    model.model_parallel = False  # GPT-2's own forward reads it
    assert gpus.close(gpus.trainer_losses(trainer), gpus.plain_losses(gpus.gpt2(), like_trainer=True))


IN_TREE = """
import importlib, json, sys, warnings
from concurrent.futures import ThreadPoolExecutor
warnings.filterwarnings("error", module="hfpatch")
import hfpatch, torch
with ThreadPoolExecutor(2) as pool:
    list(pool.map(importlib.import_module, ["accelerate", "transformers"]))
import transformers
from hfpatch.cli.verify.worker import Job, _run
job = Job(sys.argv[1], "hfpatch.bugs.transformers.placement.trainer_keeps_offloaded_model.probe", "transformers")
print(json.dumps([transformers.__file__, transformers.__version__, _run(job, sys.argv[2])]))
"""


@pytest.mark.needs("trainer", "trainer-accepts-cpu-device-map")
def test_an_in_tree_dev_build_imported_by_two_threads(tmp_path):
    installed, in_tree = Path(transformers.__file__).parent, tmp_path / "transformers"
    in_tree.mkdir()
    for entry in installed.iterdir():
        if entry.name not in ("__init__.py", "__pycache__"):
            (in_tree / entry.name).symlink_to(entry)
    version = f"{transformers.__version__}.dev0"
    source = (installed / "__init__.py").read_text()
    (in_tree / "__init__.py").write_text(re.sub("__version__ = .*", f"__version__ = {version!r}", source, count=1))
    hide = f"import sys; sys.path = [each for each in sys.path if each != {str(installed.parent)!r}]"
    command = [sys.executable, "-c", hide + IN_TREE, OFFLOADED, str(tmp_path)]
    result = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True)
    file, loaded, outcome = json.loads(result.stdout.splitlines()[-1])
    assert (Path(file).parent, loaded) == (in_tree, version)
    assert (Outcome(*outcome).verdict([]), Outcome(*outcome).state) == ("right", "applied")
