from __future__ import annotations

EXPECTED = [True, True]


def probe() -> list[bool]:
    from huggingface_hub.utils._errors import RepositoryNotFoundError, hf_raise_for_status

    from huggingface_hub import utils  # isort: skip

    return [RepositoryNotFoundError is utils.RepositoryNotFoundError, hf_raise_for_status is utils.hf_raise_for_status]
