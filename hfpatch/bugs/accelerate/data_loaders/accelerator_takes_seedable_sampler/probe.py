import torch

from hfpatch.bugs._shared.probing.smallest_run import line_trainer

EXPECTED = True


def probe() -> bool:
    trainer = line_trainer(seed=5)
    trainer.train()
    if not hasattr(trainer.args, "accelerator_config"):  # this Trainer does not ask for it
        return sorted(trainer.model.seen) == [0, 1, 2, 3]
    return trainer.model.seen == torch.randperm(4, generator=torch.Generator().manual_seed(5)).tolist()
