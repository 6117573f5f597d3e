import pytest
import torch

from hfpatch.bugs.transformers._probe_trainer import trainer_for
from tests import gpus

pytestmark = pytest.mark.needs("trainer-resumes-peft-adapter")


@pytest.mark.parametrize("active", ["default", "second"])
def test_whichever_adapter_is_trained_resumes(active):
    from peft import LoraConfig, get_peft_model

    def trained(checkpoint=None):
        settings = {
            "task_type": "CAUSAL_LM",
            "r": 2,
            "lora_alpha": 2,
            "target_modules": ["c_attn"],
            "fan_in_fan_out": True,
        }
        model = get_peft_model(gpus.gpt2(), LoraConfig(**settings, lora_dropout=0.0))
        model.add_adapter("second", LoraConfig(**settings, lora_dropout=0.0))
        model.set_adapter(active)
        trainer = trainer_for(model, gpus.rows(), max_steps=3, save_strategy="steps", save_steps=2, learning_rate=1)
        trainer.train(checkpoint)
        return trainer.args.output_dir, torch.cat([each.flatten() for each in model.parameters()])

    folder, whole = trained()
    assert torch.equal(trained(f"{folder}/checkpoint-2")[1], whole)
