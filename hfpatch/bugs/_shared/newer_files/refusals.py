"""The error for a file whose setting the installed version would get wrong."""

import reprlib


def refusal(file: object, key: str, value: object, *, installed: str, first: str, patch_id: str) -> ValueError:
    """`installed` and `first` name a library and a version."""
    return ValueError(
        f"hfpatch: {file} has {key}={reprlib.repr(value)}, which {installed} cannot honour: the results would be wrong."
        f" It needs {first} or later. To go on anyway, set HFPATCH_DISABLE={patch_id}"
    )


def renamed_weights(
    source: object, saved: str, lacking: str, *, installed: str, writer: str, patch_id: str
) -> ValueError:
    return ValueError(
        f"hfpatch: {source} has {saved}, which {installed} cannot honour: {lacking} would get no value."
        f" It needs {writer}, which saved it. To go on anyway, set HFPATCH_DISABLE={patch_id}"
    )
