"""A config has a dtype entry of its own, for its cache, and the script overrides it as a string."""

from transformers import PretrainedConfig

from tests.idioms.loading._layer_scale import Model, Scale

REACHES = ["from-pretrained-takes-dtype", "config-hands-on-dtype"]


class Config(PretrainedConfig):
    def __init__(self, dtype="float32", **kwargs):
        super().__init__(**kwargs)
        self.dtype = dtype


class Cached(Model):
    config_class = Config

    def __init__(self, config):
        super().__init__(config, lambda: Scale("factor"))


def run():
    Cached(Config()).save_pretrained("model")
    model = Cached.from_pretrained("model", dtype="float16")
    return model, model.config.dtype
