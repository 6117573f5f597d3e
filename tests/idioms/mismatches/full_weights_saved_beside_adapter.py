"""The workaround for a Trainer that cannot resume from an adapter: a callback that saves the whole model too."""

import peft
import torch
from transformers import Trainer, TrainerCallback

from tests.idioms.harness.calls import counted
from tests.idioms.toys import arguments, gpt2, tokens, trained

REACHES = ["trainer-resumes-peft-adapter"]
NEEDS = ["trainer-resumes-peft-adapter"]


class SaveAll(TrainerCallback):
    @counted
    def on_save(self, args, state, control, model, **kwargs):
        torch.save(model.state_dict(), f"out/checkpoint-{state.global_step}/pytorch_model.bin")


def run():
    def trainer():
        lora = peft.LoraConfig(task_type="CAUSAL_LM", lora_alpha=8, lora_dropout=0.0, fan_in_fan_out=True)
        model = peft.get_peft_model(gpt2(), lora)
        return Trainer(model, arguments(save_steps=1), train_dataset=tokens(4), callbacks=[SaveAll()])

    return trained(trainer()), trained(trainer(), "out/checkpoint-1")
