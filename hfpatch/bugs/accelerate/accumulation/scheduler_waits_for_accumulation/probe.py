"""Steps a prepared scheduler on each of eight batches, which make the two updates that it was planned for."""

import torch
from accelerate import Accelerator

EXPECTED = {"scheduler_steps": 2}


def probe() -> object:
    accelerator, model = Accelerator(gradient_accumulation_steps=4), torch.nn.Linear(1, 1)
    optimizer, loader = torch.optim.SGD(model.parameters(), lr=0.1), torch.utils.data.DataLoader(range(8))
    plain = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(loader) // 4)
    optimizer, scheduler, loader = accelerator.prepare(optimizer, plain, loader)
    for _ in loader:
        with accelerator.accumulate(model):
            optimizer.step()
            scheduler.step()
    return {"scheduler_steps": plain.last_epoch}
