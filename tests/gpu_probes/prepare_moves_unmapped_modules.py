from tests import gpus

EXPECTED = {"head": ["cuda:0"], "right_losses": True}


def probe():
    gpus.use_two()
    model = gpus.WithHead(gpus.gpt2(dict.fromkeys(gpus.SPLIT, 0)))
    right = gpus.close(gpus.accelerator_losses(model), gpus.plain_losses(gpus.WithHead(gpus.gpt2())))
    return {"head": gpus.devices(model.head), "right_losses": right}
