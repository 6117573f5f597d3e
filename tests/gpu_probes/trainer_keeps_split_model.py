from tests import gpus

EXPECTED = {"devices": ["cuda:0", "cuda:1"], "n_gpu": 1, "right_losses": True}


def probe():
    return gpus.train_placed(gpus.SPLIT)
