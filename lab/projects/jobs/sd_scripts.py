"""One step of a diffusion model under Accelerator, on an image that OpenCV has resized."""

import cv2
import numpy
import torch
from accelerate import Accelerator
from diffusers import DDPMScheduler, UNet2DModel
from transformers import CLIPTextModel  # noqa: F401

from lab.projects.support import finish

torch.manual_seed(0)
image = cv2.resize(numpy.linspace(0, 1, 768, dtype="float32").reshape(16, 16, 3), (8, 8))
latents = torch.from_numpy(image).permute(2, 0, 1)[None]
unet = UNet2DModel(block_out_channels=(32,), down_block_types=("DownBlock2D",), up_block_types=("UpBlock2D",))
accelerator = Accelerator()
unet, optimizer = accelerator.prepare(unet, torch.optim.AdamW(unet.parameters()))
noise, steps = torch.randn_like(latents), torch.tensor([10])
loss = torch.nn.functional.mse_loss(unet(DDPMScheduler().add_noise(latents, noise, steps), steps).sample, noise)
accelerator.backward(loss)
optimizer.step()
finish(loss)
