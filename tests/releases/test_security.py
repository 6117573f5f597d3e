"""The security patches as a user meets them. It needs the Hugging Face Hub once."""

import json
import subprocess

import pytest

from hfpatch.catalog.matrix import load_matrix
from lab.cache import ROOT, environment, once
from lab.environments import stacks, venvs
from lab.sweep.edges import claimed

MODELS = ("distilbert/distilgpt2", "distilbert/distilbert-base-uncased", "google-t5/t5-small")
DOWNLOAD = """
import sys, huggingface_hub
files = ["*config.json", "model.safetensors", "tokenizer.json", "vocab.*", "merges.txt", "spiece.model"]
for name in sys.argv[2:]:
    huggingface_hub.snapshot_download(name, allow_patterns=files, cache_dir=sys.argv[1])
"""

pytestmark = pytest.mark.parametrize("release", ["4.31.0", "4.44.2", "4.57.6"])


def output(stack, *arguments, **variables):
    command = [venvs.build(stack).python, *arguments]
    return subprocess.run(command, env=environment(**variables), stdout=subprocess.PIPE, text=True, check=True).stdout


def test_verify_shows_each_hole_closed(release):
    stack = stacks.around("transformers", release)
    ids = [each.id for each in load_matrix().patches if each.kind == "security" and claimed(each, stack)]
    report = json.loads(output(stack, "-m", "hfpatch", "verify", "--json", *ids))
    print(stack, len(ids), "patches")
    assert {each["id"]: each["result"] for each in report["patches"]} == dict.fromkeys(ids, "cured")


def test_public_models_load_as_before(release):
    newest, stack = stacks.named()["newest"], stacks.around("transformers", release)
    cache = once(ROOT / "models" / "hub-cache", lambda folder: output(newest, "-c", DOWNLOAD, folder, *MODELS))
    script = "import hfpatch, sys; from tests.releases.public_models import main; main(*sys.argv[1:])"
    without, patched = (
        json.loads(output(stack, "-c", script, cache, *MODELS, HFPATCH=on, HF_HUB_OFFLINE="1")) for on in "01"
    )
    assert patched == without and tuple(patched) == MODELS
