"""A moved name of the other libraries comes back for code from before the move, and goes again."""

import importlib

import pytest

import hfpatch

needs = pytest.mark.needs


def found(module, name):
    return getattr(importlib.import_module(module), name, None)


@pytest.mark.parametrize(
    ("module", "name", "home"),
    [
        pytest.param(
            "diffusers", "TextualInversionLoaderMixin", "diffusers.loaders", marks=needs("diffusers >=0.16.0")
        ),
        pytest.param("diffusers.pipeline_utils", "DiffusionPipeline", "diffusers", marks=needs("diffusers >=0.22.0")),
        pytest.param(
            "datasets.arrow_dataset",
            "decode_nested_example",
            "datasets.features.features",
            marks=needs("datasets >=2.8.0"),
        ),
        pytest.param("trl.trainer.training_configs", "RewardConfig", "trl", marks=needs("trl >=0.7.10")),
    ],
)
def test_it_is_the_object_from_its_new_place(module, name, home):
    hfpatch.activate(written_for="2022-12-01", strict=True)
    assert found(module, name) is found(home, name) is not None
    hfpatch.deactivate()
    with pytest.raises((ImportError, AttributeError)):
        getattr(importlib.import_module(module), name)


@needs("transformers >=5.0.0")  # which brings huggingface_hub 1 or later
def test_hffolder_reads_the_token(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    hfpatch.activate(written_for="huggingface-hub==1.0.0", strict=True)
    assert found("huggingface_hub", "HfFolder") is None
    hfpatch.activate(written_for="2024-10-01", strict=True)
    assert found("huggingface_hub", "HfFolder").get_token() == "made-up"
    assert found("huggingface_hub.utils", "HfFolder") is found("huggingface_hub", "HfFolder")
    assert found("huggingface_hub", "Repository") is None
