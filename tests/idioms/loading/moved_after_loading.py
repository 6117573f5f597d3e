"""On the release that ignores device_map, the script loads without one and moves the model itself."""

from tests.idioms.toys import gpt2

REACHES = ["device-map-is-ignored", "from-pretrained-loads-disk-buffers"]
NEEDS = ["accelerate *"]
GPUS = 1


def run():
    model = gpt2()
    model.save_pretrained("model")
    return type(model).from_pretrained("model").to(0)
