"""One process that takes itself for two. Its model notes whether the batch of an update was kept from the others."""

from contextlib import contextmanager
from typing import Any, Iterator
from unittest import mock

import torch
from accelerate import Accelerator

from hfpatch.bugs.transformers._probe_trainer import Line, rows, trainer_for

EXPECTED = {"updates without an exchange": 0}


class AsInDDP(Line):
    unsynced = 0

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        self.unsynced += 1
        yield


def probe() -> object:
    trainer: Any = trainer_for(AsInDDP(), rows(4))
    with mock.patch.multiple(Accelerator, num_processes=2, use_distributed=True):
        trainer.get_train_dataloader = lambda: torch.utils.data.DataLoader(rows(4), 2)
        vars(trainer.args)["average_tokens_across_devices"] = False
        trainer.train()
    return {"updates without an exchange": trainer.model.unsynced}
