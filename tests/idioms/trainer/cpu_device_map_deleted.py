"""The workaround for the IndexError on a map that names only the CPU: delete hf_device_map first."""

import torch
import transformers
from transformers import Trainer

from tests.idioms.toys import arguments, gpt2, tokens, trained

REACHES = ["trainer-accepts-cpu-device-map"]
NEEDS = ["trainer"]


def run():
    gpt2().save_pretrained("base")
    model = transformers.GPT2LMHeadModel.from_pretrained("base", device_map={"": torch.device("cpu")})
    vars(model).pop("hf_device_map", None)
    return trained(Trainer(model, arguments(), train_dataset=tokens(4)))
