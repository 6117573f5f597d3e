from tests import gpus

EXPECTED = {"devices": ["cuda:0", "cuda:1"], "right_losses": True}


def probe():
    gpus.use_two()
    model = gpus.gpt2(gpus.SPLIT)
    model.model_parallel = True  # the oldest releases do not read the device map
    trainer = gpus.trainer_for(model, fp16_full_eval=True)
    model.model_parallel = False  # GPT-2 itself must not see it
    right = gpus.close(gpus.trainer_losses(trainer), gpus.plain_losses(gpus.gpt2(), like_trainer=True))
    return {"devices": gpus.devices(model), "right_losses": right}
