"""safetensors refuses the second tie of a BERT with a device map, so a script saves clones, or a .bin file."""

from tests.placement import scenarios

REACHES = ["placed-model-saves-each-tie"]
NEEDS = ["placed-model-saves-each-tie"]


def run():
    model, folder = scenarios.saved("BertForMaskedLM", safe_serialization=False)
    placed = type(model).from_pretrained(folder, device_map={"": "cpu"})
    placed.config._name_or_path = "model"  # in place of a temporary folder
    placed.save_pretrained("clones", state_dict={name: each.clone() for name, each in placed.state_dict().items()})
    placed.save_pretrained("pickled", safe_serialization=False)
    return placed
