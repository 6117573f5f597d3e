"""LLaVA's own config, under the name that the project has always used."""

from transformers import AutoConfig, AutoModel, PretrainedConfig

from hfpatch.bugs.transformers.old_code._probing import SumModel

EXPECTED = True


class LlavaConfig(PretrainedConfig):
    model_type = "llava"


class LlavaModel(SumModel):
    config_class = LlavaConfig  # type: ignore[assignment]


def probe() -> bool:
    AutoConfig.register("llava", LlavaConfig)
    AutoModel.register(LlavaConfig, LlavaModel)
    return type(AutoModel.from_config(AutoConfig.for_model("llava"))) is LlavaModel
