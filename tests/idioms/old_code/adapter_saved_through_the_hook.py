"""alpaca-lora narrows state_dict() to the adapter, and its users save just that with torch.save()."""

import peft
import torch

from tests.idioms import toys

REACHES = ["adapter-survives-state-dict-hook"]
NEEDS = ["peft >=0.3.0"]


def run():
    model = peft.get_peft_model(toys.gpt2(), peft.LoraConfig(r=1, task_type="CAUSAL_LM", fan_in_fan_out=True))
    whole = model.state_dict
    model.state_dict = (lambda self, *_, **__: peft.get_peft_model_state_dict(self, whole())).__get__(model)
    torch.save(model.state_dict(), "adapter_model.bin")
    return torch.load("adapter_model.bin")
