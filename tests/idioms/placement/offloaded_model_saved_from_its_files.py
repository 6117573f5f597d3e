"""An offloaded model cannot be saved, so a script gives save_pretrained() the weights of a second copy."""

from tests.placement import scenarios

REACHES = ["offloaded-weights-are-saved", "disk-offload-takes-base-model", "offload-state-dict-loads"]
NEEDS = ["transformers <4.42.0"]
GPUS = 2


def run():
    model, folder = scenarios.saved("GPT2LMHeadModel", safe_serialization=False)
    options = {"device_map": scenarios.spread(model, 0, "cpu"), "offload_state_dict": False}
    placed = type(model).from_pretrained(folder, **options)
    placed.config._name_or_path = "model"  # in place of a temporary folder
    placed.save_pretrained("copy", state_dict=model.state_dict())
    return scenarios.output(placed, 0)
