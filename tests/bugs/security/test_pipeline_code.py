import json

import pytest

CODE = "open({marker!r}, 'w').close()\nfrom diffusers import DiffusionPipeline\nclass Mine(DiffusionPipeline): ...\n"


@pytest.mark.needs("pipeline-code-needs-trust")
def test_naming_one_file_does_not_trust_the_one_beside_it(tmp_path):
    from diffusers import DiffusionPipeline

    for name in ("read", "unread"):
        (tmp_path / f"{name}.py").write_text(CODE.format(marker=str(tmp_path / name)))
    (tmp_path / "model_index.json").write_text(json.dumps({"_class_name": ["unread", "Mine"]}))
    with pytest.raises(ValueError, match=r"its own code in unread\.py"):
        DiffusionPipeline.from_pretrained(str(tmp_path), custom_pipeline=str(tmp_path / "read.py"))
    assert not (tmp_path / "unread").exists()
