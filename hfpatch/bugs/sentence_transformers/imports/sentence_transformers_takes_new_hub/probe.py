from __future__ import annotations

EXPECTED = [[11.0]]


def probe() -> list[list[float]]:
    from sentence_transformers import util

    return util.dot_score([1.0, 2.0], [3.0, 4.0]).tolist()
