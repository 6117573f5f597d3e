from __future__ import annotations

import pickle
import sys
from unittest import mock

from hfpatch.bugs._shared.probing.hostile import Marker
from hfpatch.bugs.transformers.security._probing import defined, model_folder

EXPECTED = {"code ran": False}
_MODULE = "transfo_xl.tokenization_transfo_xl"


def probe() -> dict[str, bool]:
    old, moved = (defined(f"{place}.{_MODULE}", "TransfoXLTokenizer") for place in ("models", "models.deprecated"))
    cls, folder, marker = old or moved, model_folder(), Marker()
    if cls is None:
        return {"code ran": False}
    (folder / "vocab.pkl").write_bytes(pickle.dumps(marker))
    sacremoses = {"sm": mock.Mock(), "requires_backends": mock.Mock()}  # it has no part in reading the file
    with mock.patch.dict(vars(sys.modules[cls.__module__]), sacremoses):
        return {"code ran": marker.is_left_by(lambda: cls.from_pretrained(str(folder)))}
