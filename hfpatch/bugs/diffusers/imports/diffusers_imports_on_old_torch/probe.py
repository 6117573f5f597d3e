EXPECTED = "AutoencoderKL"


def probe() -> str:
    from diffusers import AutoencoderKL

    return type(AutoencoderKL()).__name__
