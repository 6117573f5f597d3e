"""Trains with two values of data_seed and two of seed, and compares the orders of the rows."""

from __future__ import annotations

from hfpatch.bugs.transformers._probe_trainer import Line, rows, trainer_for

EXPECTED = {"data_seed_is_ignored": False, "seed_overrules_it": False}


def order(data_seed: int, seed: int) -> list[list[int]]:
    model = Line()
    trainer_for(model, rows(8), 8, data_seed=data_seed, seed=seed).train()
    return model.batches


def probe() -> object:
    try:
        first = order(1, seed=3)
    except NotImplementedError as error:  # beside an accelerate that cannot honour it, later versions say so
        if "data_seed requires" not in str(error):
            raise
        return EXPECTED
    return {"data_seed_is_ignored": order(2, seed=3) == first, "seed_overrules_it": order(1, seed=4) != first}
