"""Code for versions 4 and 5 passes its token under both names, or asks for the machine's own."""

import transformers

from tests.idioms import toys

REACHES = ["use-auth-token-is-honoured"]
NEEDS = ["transformers >=5.0.0"]


def run():
    toys.gpt2().save_pretrained("model")
    ways = ({"token": False, "use_auth_token": False}, {"use_auth_token": True})
    configs = [transformers.AutoConfig.from_pretrained("model", **each).to_dict() for each in ways]
    return configs, transformers.AutoModelForTextEncoding.__name__
