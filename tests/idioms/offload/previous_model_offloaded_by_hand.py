"""To have one model on the GPU at a time, a pipeline offloads the encoder itself before the decoder runs."""

import accelerate
import torch
from torch import nn

REACHES = ["previous-model-leaves-first"]
NEEDS = ["accelerate >=0.17.0"]
GPUS = 1


def run():
    encoder, hook = accelerate.cpu_offload_with_hook(nn.Linear(2, 2), 0)
    decoder, _ = accelerate.cpu_offload_with_hook(nn.Linear(2, 2), 0, prev_module_hook=hook)
    hidden = encoder(torch.ones(2))
    hook.offload()
    return decoder(hidden), encoder, decoder
