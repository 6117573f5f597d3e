from tests import gpus

EXPECTED = {"devices": ["cuda:0", "meta"], "n_gpu": 1, "right_losses": True}


def probe():
    # As on a machine with one GPU: with two, the fixed release hands the model to DataParallel.
    return gpus.train_placed(gpus.GPU_AND_CPU, _n_gpu=1)
