EXPECTED = "ModelMixin"


def probe() -> str:
    from diffusers import ModelMixin

    return ModelMixin.__name__
