"""Runs inside a stack.

python -m tests.later_files.job write FOLDER           saves the items, and what this version makes of them
python -m tests.later_files.job revise FOLDER NAME...  expects of these items what this version makes of them
python -m tests.later_files.job read FOLDER REPORT     compares. With a fourth argument, it saves them again there
"""

import json
import shutil
import sys
from pathlib import Path

import torch
import transformers

from tests.later_files import keys
from tests.later_files.items import ITEMS

TOLERANCE = 1e-3  # of the largest number


def plain(results):
    return {key: each.tolist() if torch.is_tensor(each) else each for key, each in results.items()}


def differences(found, expected):
    for key, wanted in expected.items():
        if key == "numbers":
            error = (found[key] - torch.tensor(wanted)).abs().max() / torch.tensor(wanted).abs().max()
            if not error < TOLERANCE:
                yield f"the numbers are off by {error:.3f}"
        elif found.get(key) != wanted:
            yield f"{key} is {found.get(key)}, not {wanted}"
    yield from (f"it has {key}" for key in found.keys() - expected.keys())


def write(folder):
    expected = {}
    for name, item in ITEMS.items():
        item.write(str(folder / name))
        expected[name] = {"results": plain(item.read(str(folder / name))[0]), "settings": keys.settings(folder / name)}
    (folder / "expected.json").write_text(json.dumps(expected))


def revise(folder, *names):
    expected = json.loads((folder / "expected.json").read_text())
    for name in map(str, names):
        expected[name]["results"] = plain(ITEMS[name].read(str(folder / name))[0])
    (folder / "expected.json").write_text(json.dumps(expected))


def verdict(name, folder, expected, again):
    try:
        found, save = ITEMS[name].read(str(folder / name))
        if faults := [*differences(found, expected["results"])]:
            return f"wrong: {'; '.join(faults)}"
        if again and save:
            save(str(again / name))
            faults = [*differences(ITEMS[name].read(str(again / name))[0], expected["results"])]
        return f"wrong when saved again: {'; '.join(faults)}" if faults else "right"
    except Exception as error:  # each is a verdict
        is_refusal = "hfpatch: " in str(error) and "It needs " in str(error)
        return f"{'refused' if is_refusal else 'error'}: {type(error).__name__}: {str(error)[:400]}"


def read(folder, report, again=None):
    expected = json.loads((folder / "expected.json").read_text())
    verdicts = {name: verdict(name, folder, expected[name], again) for name in ITEMS if (folder / name).exists()}
    right = [name for name, each in verdicts.items() if each == "right"]
    unmet = {key for name in right for key in keys.unmet(folder / name, expected[name]["settings"])}
    report.write_text(json.dumps({"verdicts": verdicts, "unmet": sorted(unmet)}))
    if again:
        shutil.copy(folder / "expected.json", again)


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    {"write": write, "revise": revise, "read": read}[sys.argv[1]](*map(Path, sys.argv[2:]))
