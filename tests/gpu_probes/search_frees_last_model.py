import gc
import weakref

from hfpatch.bugs.transformers.placement._probing import SearchingTrainer
from tests import gpus

EXPECTED = {"held_on_the_gpu": [0, 0], "kept_by_the_script": ["cuda:0"]}


def probe():
    gpus.use_two()
    made, held = [], []

    def model_init():
        gc.collect()
        held.append(sum(each() is not None and "cuda:0" in gpus.devices(each()) for each in made))
        model = gpus.gpt2()
        made.append(weakref.ref(model))
        return model

    trainer = gpus.trainer_for(model_init=model_init, cls=SearchingTrainer, _n_gpu=1)
    for _ in range(2):
        trainer.train(trial={})
    best = trainer.model
    trainer.train(trial={})
    return {"held_on_the_gpu": held[1:3], "kept_by_the_script": gpus.devices(best)}
