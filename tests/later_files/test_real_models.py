"""Two public models, saved again by the newest transformers. It needs the Hugging Face Hub once."""

import json

import pytest

from lab.models import downloaded
from tests.later_files.readers import NEWEST, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"])
def saved_again(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    return folder, json.loads(run(NEWEST, "real_job", downloaded(request.param), folder))


@pytest.mark.parametrize("reader", ["4.37.2", "4.44.2", "4.57.6"])
def test_it_gives_the_newest_releases_perplexity_and_text(saved_again, reader):
    folder, expected = saved_again
    found = json.loads(run(reader, "real_job", folder, patched=True))
    print(reader, found, expected)
    assert found["text"] == expected["text"]
    assert found.get("perplexity", 0) == pytest.approx(expected.get("perplexity", 0), rel=1e-4)
