EXPECTED = "PreTrainedModel"


def probe() -> str:
    from transformers import PreTrainedModel

    return PreTrainedModel.__name__
