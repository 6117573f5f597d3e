"""The layer knows that from_pretrained() turns its gamma into weight, and turns it back as it is loaded."""

from transformers import PretrainedConfig

from tests.idioms.loading._layer_scale import Model, Scale

REACHES = ["gamma-and-beta-are-loaded"]
NEEDS = ["transformers <4.49.0"]


class Restoring(Scale):
    def _load_from_state_dict(self, state_dict, prefix, *rest):
        state_dict[f"{prefix}gamma"] = state_dict.pop(f"{prefix}weight")
        super()._load_from_state_dict(state_dict, prefix, *rest)


def run():
    Model(PretrainedConfig()).save_pretrained("model")
    return Model.from_pretrained("model", make_scale=Restoring)
