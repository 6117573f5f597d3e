EXPECTED = "PretrainedConfig"


def probe() -> str:
    from transformers import PretrainedConfig

    return PretrainedConfig.__name__
