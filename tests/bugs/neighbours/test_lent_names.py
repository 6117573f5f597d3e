"""What is lent works, and nobody else sees it."""

import importlib.util
import pickle

import pytest

needs = pytest.mark.needs


@needs("datasets-imports-on-new-pyarrow")
def test_array_columns_go_through_the_disk_without_a_pickle(tmp_path):
    import datasets
    import pyarrow

    features = datasets.Features({"grid": datasets.Array2D((2, 2), "int32")})
    datasets.Dataset.from_dict({"grid": [[[1, 2], [3, 4]]]}, features).save_to_disk(str(tmp_path))
    loaded = datasets.load_from_disk(str(tmp_path), keep_in_memory=True)
    assert loaded[0]["grid"] == [[1, 2], [3, 4]]
    assert loaded.data.schema.field("grid").type.__arrow_ext_serialize__() == b'[[2, 2], "int32"]'
    assert not hasattr(pyarrow, "PyExtensionType")
    assert pickle.loads(pickle.dumps(datasets.features.features.pa)) is pyarrow


@needs("accelerate-needs-no-pkg-resources")
def test_only_accelerate_has_pkg_resources():
    import torch
    from accelerate.utils import torch_xla

    assert torch_xla.pkg_resources.get_distribution("torch").version.startswith(torch.__version__[:3])
    assert importlib.util.find_spec("pkg_resources") is None


@needs("hub-keeps-private-errors")
def test_the_old_module_is_an_attribute_too():
    import huggingface_hub

    assert huggingface_hub.utils._errors.HfHubHTTPError is huggingface_hub.errors.HfHubHTTPError


@needs("accelerate-needs-newer-hub")
def test_a_model_that_was_saved_in_shards_loads_again(tmp_path):
    import torch
    from accelerate import Accelerator, load_checkpoint_in_model

    saved, loaded = (torch.nn.Sequential(*(torch.nn.Linear(size, 10) for size in (10, 40, 10))) for _ in range(2))
    Accelerator().save_model(saved, tmp_path, max_shard_size="1KB")
    load_checkpoint_in_model(loaded, str(tmp_path))
    assert len(list(tmp_path.glob("*.safetensors"))) == 2
    assert all(map(torch.equal, saved.parameters(), loaded.parameters()))
