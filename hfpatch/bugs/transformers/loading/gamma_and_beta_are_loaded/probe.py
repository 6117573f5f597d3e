"""Saves and loads parameters that have gamma or beta in their names."""

from hfpatch.bugs.transformers.loading._probing import Config, Model, saved

EXPECTED = {"gamma": 7.0, "beta_scale": 7.0}


def probe() -> object:
    model = Model(Config(extra=list(EXPECTED)))
    for name in EXPECTED:
        getattr(model, name).data.fill_(7)
    loaded = Model.from_pretrained(saved(model))
    return {name: getattr(loaded, name).item() for name in EXPECTED}
