from accelerate import dispatch_model
from torch import nn

from tests import gpus

EXPECTED = {"right_losses": True, "stays_if_hooked": True}


def probe():
    gpus.use_two()
    hooked = hasattr(dispatch_model(nn.Linear(1, 1), {"": 1}), "_hf_hook")
    result = gpus.train_placed({"": 1})
    stays = (result["devices"], result["n_gpu"]) == (["cuda:1"], 1)
    return {"right_losses": result["right_losses"], "stays_if_hooked": stays or not hooked}
