"""An offloaded T5 is saved as safetensors, which holds a shared layer only once."""

from tests.placement import scenarios

REACHES = ["offloaded-save-keeps-shared-layers"]
NEEDS = ["offloaded-save-keeps-shared-layers"]
GPUS = 1


def run():
    model, folder = scenarios.saved("T5ForConditionalGeneration")
    placed = type(model).from_pretrained(folder, device_map=scenarios.spread(model, 0, "cpu"))
    placed.config._name_or_path = "model"  # in place of a temporary folder
    placed.save_pretrained("copy")
    return type(model).from_pretrained("copy")
