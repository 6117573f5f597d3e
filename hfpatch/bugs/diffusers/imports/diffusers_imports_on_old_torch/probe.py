EXPECTED = ["AutoencoderKL", "DDPMPipeline"]


def probe() -> object:
    from diffusers import AutoencoderKL, DDPMPipeline

    return [type(AutoencoderKL()).__name__, DDPMPipeline.__name__]
