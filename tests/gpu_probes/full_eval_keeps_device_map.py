from tests import gpus

EXPECTED = {"devices": ["cuda:0", "cuda:1"], "close": True}


def probe():
    gpus.use_two()
    model = gpus.gpt2(gpus.SPLIT)
    model.model_parallel = True  # the oldest releases do not read the device map
    trainer = gpus.trainer_for(model, bf16_full_eval=True)
    model.model_parallel = False  # GPT-2 itself must not see it
    getattr(trainer, "accelerator", trainer)._models = [model]
    loss = trainer.evaluate()["eval_loss"]
    return {"devices": gpus.devices(model), "close": abs(loss - gpus.plain_losses(gpus.gpt2())[0]) < 0.05}
