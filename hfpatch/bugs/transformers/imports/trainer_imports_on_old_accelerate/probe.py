EXPECTED = "Trainer"


def probe() -> str:
    from transformers import Trainer

    return Trainer.__name__
