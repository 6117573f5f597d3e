"""The old name of `token`, given to a config."""

import tempfile

import transformers

EXPECTED = True


def probe() -> bool:
    transformers.GPT2Config().save_pretrained(folder := tempfile.mkdtemp())
    _, unused = transformers.AutoConfig.from_pretrained(folder, use_auth_token=False, return_unused_kwargs=True)
    return "use_auth_token" not in unused
