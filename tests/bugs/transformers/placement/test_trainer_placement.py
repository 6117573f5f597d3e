"""Trainer and device maps, on two GPUs."""

import tempfile

import pytest
import torch
from transformers import Trainer

import hfpatch
from tests import gpus
from tests.stack import here
from tests.stack.forks import in_fork

pytestmark = pytest.mark.needs("trainer")


def fired_after_dispatch():
    return here.fired() - {"dispatch-shares-tied-weights"}


def lora(model):
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(2)
    # Not the second block, which some tests offload.
    config = LoraConfig(r=2, lora_alpha=2, lora_dropout=0.0, target_modules=["h.0.attn.c_attn"], fan_in_fan_out=True)
    return get_peft_model(model, config)


WRAPPERS = pytest.mark.parametrize(
    "wrap",
    [pytest.param(lambda model: model, id="bare"), pytest.param(lora, id="peft", marks=pytest.mark.needs("peft"))],
)
FULL_EVAL = pytest.mark.parametrize("settings", [{}, {"bf16_full_eval": True}], ids=["", "full-eval"])


@WRAPPERS
@FULL_EVAL
def test_a_split_model_stays(wrap, settings):
    expected = {"devices": ["cuda:0", "cuda:1"], "n_gpu": 1, "right_losses": True}
    assert gpus.train_placed(gpus.SPLIT, wrap, **settings) == expected


@WRAPPERS
@FULL_EVAL
def test_a_model_on_gpu_1_trains(wrap, settings):
    from accelerate import Accelerator

    # Without hooks it is moved to GPU 0, by accelerate or for the full evaluation, and trains there without hfpatch.
    moved = hasattr(Accelerator, "verify_device_map") or (settings and here.has("accelerate >=0.21.0"))
    expected = {"devices": ["cuda:0" if moved else "cuda:1"], "n_gpu": 1, "right_losses": True}
    assert gpus.train_placed({"": 1}, wrap, **settings) == expected


@WRAPPERS
@pytest.mark.needs("trainer-keeps-offloaded-model")
@pytest.mark.parametrize(
    "device_map",
    [
        pytest.param(gpus.GPU_AND_CPU, id="gpu+cpu"),
        # Before that, no hook brings the labels back from the GPU.
        pytest.param(gpus.CPU_AND_DISK, id="cpu+disk", marks=pytest.mark.needs("accelerate >=0.17.0")),
    ],
)
def test_an_offloaded_model_stays(device_map, wrap):
    devices = ["cuda:0" if device_map is gpus.GPU_AND_CPU else "cpu", "meta"]
    assert gpus.train_placed(device_map, wrap) == {"devices": devices, "n_gpu": 1, "right_losses": True}


def test_a_model_from_model_init_stays():
    gpus.use_two()
    trainer = gpus.trainer_for(model_init=lambda: gpus.gpt2(gpus.SPLIT))
    assert gpus.close(gpus.trainer_losses(trainer), gpus.plain_losses(gpus.gpt2(), like_trainer=True))
    assert (gpus.devices(trainer.model), trainer.is_model_parallel) == (["cuda:0", "cuda:1"], True)


def test_a_map_with_no_gpu_is_accepted_however_the_model_comes():
    def model_init():
        return gpus.gpt2(gpus.CPU_AND_DISK)

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)  # without arguments, Trainer writes to ./tmp_trainer
        trainers = [gpus.trainer_for(model_init()), gpus.trainer_for(model_init=model_init), Trainer(model_init())]
    for trainer in trainers:
        assert trainer.is_model_parallel is False
        assert (type(trainer.model.hf_device_map), trainer.model.hf_device_map) == (dict, gpus.CPU_AND_DISK)
    assert trainers[1].model_init is model_init


def test_a_model_on_gpu_1_evaluates_predicts_and_resumes():
    gpus.use_two()
    trainer = gpus.trainer_for(gpus.gpt2({"": 1}), save_strategy="steps", save_steps=2)
    first_loss = gpus.plain_losses(gpus.gpt2())[:1]
    assert gpus.close([trainer.evaluate()["eval_loss"]], first_loss)
    assert gpus.close([trainer.predict(gpus.rows(4)).metrics["test_loss"]], first_loss)
    losses = gpus.trainer_losses(trainer)
    assert trainer.args.device == torch.device("cuda:0")

    if here.has("trainer-sends-inputs-to-model"):
        resumed = gpus.trainer_for(gpus.gpt2({"": 1}))
        resumed.train(f"{trainer.args.output_dir}/checkpoint-2")
        assert gpus.close([each["loss"] for each in resumed.state.log_history if "loss" in each], losses)


def test_a_wrapper_whose_map_is_a_property():
    class Forwarding(gpus.WithHead):  # as AutoGPTQ's models are
        hf_device_map = property(lambda self: self.body.hf_device_map)

    gpus.use_two()
    trainer = gpus.trainer_for(Forwarding(gpus.gpt2(gpus.SPLIT)))
    assert (gpus.devices(trainer.model.body), trainer.is_model_parallel) == (["cuda:0", "cuda:1"], True)


@pytest.mark.needs("trainer-keeps-offloaded-model", "transformers <4.30.0")  # later Trainers refuse it themselves
def test_a_model_that_is_no_module_is_still_accepted():
    class Session:
        def to(self, device):
            return self

        def forward(self, labels):
            return labels

    assert gpus.trainer_for(Session()).is_model_parallel is False


@pytest.mark.needs("trainer-keeps-model-on-its-gpu", "transformers >=4.28.0")
def test_an_8_bit_model_that_trains_today_keeps_its_batch_size():
    gpus.use_two()
    model = gpus.gpt2({"": 1})
    model.is_loaded_in_8bit = model._is_int8_training_enabled = True  # only the flags, which are all that Trainer reads
    assert (gpus.trainer_for(model).args.train_batch_size, fired_after_dispatch()) == (8, set())


@pytest.mark.unpatched
@pytest.mark.parametrize("scenario", ["no map", "gpu 0", "forced flags", "forced flags and full eval"])
def test_a_run_that_works_is_unchanged(scenario):
    def run(patched):
        gpus.use_two()
        if patched:
            hfpatch.activate(strict=True)
        model = gpus.gpt2({"": 0} if scenario in ("gpu 0", "forced flags") else None)
        model.is_parallelizable = model.model_parallel = scenario.startswith("forced")  # as qlora does
        trainer = gpus.trainer_for(model, fp16_full_eval=scenario.endswith("full eval"), _n_gpu=1)
        model.model_parallel = False
        return gpus.trainer_losses(trainer), gpus.devices(model), trainer.is_model_parallel, fired_after_dispatch()

    assert in_fork(lambda: run(True)) == in_fork(lambda: run(False))


@pytest.mark.share("named")
def test_an_offloaded_layer_that_is_trainable_is_evaluated_but_refused_for_training():
    gpus.use_two()
    model = gpus.gpt2(gpus.GPU_AND_CPU).requires_grad_()
    trainer = gpus.trainer_for(model, _n_gpu=1)
    assert trainer.evaluate()["eval_loss"] > 0
    with pytest.raises(ValueError, match="12 trainable weights are offloaded"):
        trainer.train()
