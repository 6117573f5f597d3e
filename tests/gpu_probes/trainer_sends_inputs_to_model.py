from tests import gpus

EXPECTED = {"right_losses": True}


def probe():
    return {"right_losses": gpus.train_placed(dict.fromkeys(gpus.SPLIT, 1))["right_losses"]}
