"""The model calls its parameter weight instead of gamma, and counts on from_pretrained() to rename the checkpoint's."""

from transformers import PretrainedConfig

from tests.idioms.loading._layer_scale import Model, Scale

REACHES = ["gamma-and-beta-are-loaded"]
NEEDS = ["transformers <4.49.0"]


def run():
    Model(PretrainedConfig()).save_pretrained("model")
    return Model.from_pretrained("model", make_scale=lambda: Scale("weight"))
