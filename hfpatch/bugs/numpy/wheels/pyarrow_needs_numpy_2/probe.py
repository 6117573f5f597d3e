from __future__ import annotations

EXPECTED = [1]


def probe() -> list[int]:
    import pyarrow

    return pyarrow.array([1]).to_numpy().tolist()
