"""New releases write, old ones read: each result is right or refused, and keeps its meaning when it is saved again."""

import functools
import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from lab import catalogue
from tests.later_files.readers import LAST_OF_4, NEWEST, QUICK, READERS, run

# For the other writer, and for the runs without hfpatch.
SAMPLE = ("4.28.1", "4.31.0", "4.37.2", "4.40.2", "4.44.2", "4.51.3", LAST_OF_4)
PAIRS = [(NEWEST, each) for each in READERS] + [(LAST_OF_4, each) for each in SAMPLE[:-1]]
# The last of 4 ignores these two settings, and resumes in the first epoch's order. The newest reads its files instead.
MISREAD_BY_4 = ("llama-longrope-long", "generate-top-h", "resume-data-seed")
# These releases do the same to their own tokenizers, and no patch mends it.
LEFT = {
    (LAST_OF_4, "4.28.1"): dict.fromkeys(
        ("tokenizer-llama-eos", "tokenizer-llama-prefix"), "wrong: it has token_type_ids"
    ),
    (LAST_OF_4, "4.31.0"): {"tokenizer-llama-eos": "wrong when saved again: input_ids"},
}

_scratch = tempfile.TemporaryDirectory()


@functools.lru_cache(maxsize=None)
def written(writer):
    folder = Path(tempfile.mkdtemp(dir=_scratch.name))
    run(writer, "job", "write", folder)
    if writer == LAST_OF_4:
        run(NEWEST, "job", "revise", folder, *MISREAD_BY_4)
    return folder


def report(release, folder, *again, patched):
    file = Path(tempfile.mkdtemp(dir=_scratch.name), "report.json")
    run(release, "job", "read", folder, file, *again, patched=patched)
    return json.loads(file.read_text())


@functools.lru_cache(maxsize=None)
def with_hfpatch(writer, reader):
    again = Path(tempfile.mkdtemp(dir=_scratch.name))
    return report(reader, written(writer), again, patched=True), again


def others(verdicts, *kinds):
    return "\n".join(f"{name}: {each}" for name, each in verdicts.items() if not each.startswith(kinds))


def case(writer, reader):
    return pytest.param(writer, reader, marks=() if writer == NEWEST and reader in QUICK else pytest.mark.slow)


each_pair = pytest.mark.parametrize("writer,reader", [case(*pair) for pair in PAIRS])


@each_pair
def test_right_or_refused(writer, reader):
    found, _ = with_hfpatch(writer, reader)
    verdicts = dict(found["verdicts"])
    for name, fault in LEFT.get((writer, reader), {}).items():
        assert verdicts.pop(name).startswith(fault)
    if faults := others(verdicts, "right", "refused"):
        pytest.fail(faults, pytrace=False)
    assert found["unmet"] == [], "the catalogue has not met these keys"


@pytest.mark.parametrize(
    "reader", [pytest.param(each, marks=[pytest.mark.slow] * (each != "4.44.2")) for each in SAMPLE]
)
def test_what_is_saved_again_is_right_on_the_newest(reader):
    verdicts = report(NEWEST, with_hfpatch(NEWEST, reader)[1], patched=False)["verdicts"]
    assert len(verdicts) > 25
    if faults := others(verdicts, "right"):
        pytest.fail(faults, pytrace=False)


@pytest.mark.parametrize("writer,reader", [case(NEWEST, each) for each in (*QUICK, LAST_OF_4)])
def test_the_page_has_the_counts(writer, reader, request):
    def cell(verdicts, *kinds):
        counts = Counter(each.partition(":")[0] for each in verdicts.values())
        return " / ".join(str(counts[kind]) for kind in kinds)

    row = f"| {writer} | {reader} | {cell(with_hfpatch(writer, reader)[0]['verdicts'], 'right', 'refused')} |"
    if not request.config.getoption("quick"):
        row += f" {cell(report(reader, written(writer), patched=False)['verdicts'], 'right', 'wrong', 'error')} |"
    print(row)
    assert row in (catalogue.REPORTS / "later-files.md").read_text(), "update lab/reports/later-files.md"
