"""Holds what the sources suggest against the newest releases: is each name really gone, and does it come back?"""

from __future__ import annotations

import ast
import functools
import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from hfpatch.bugs.transformers.old_code._argument_names import OLD_ARGUMENTS
from hfpatch.catalog import removed
from hfpatch.project.source import parse
from lab import wheels
from lab.api.removals import FOLDER, Rows
from lab.cache import environment
from lab.environments import releases, stacks, venvs

# A member of these may be recognised on any object. The others' have names that projects give to their own settings.
_RECOGNISED = ("transformers", "accelerate", "peft")
_ACCELERATOR = ("fp16", "logging_dir", "dispatch_batches", "even_batches", "use_seedable_sampler")
# The patch that honours each argument. A call cannot be tried without knowing a value.
_HONOURED = {
    **{f"TrainingArguments({name}=)": "arguments-take-old-names" for name in OLD_ARGUMENTS},
    **{f"Accelerator({name}=)": "accelerator-takes-old-arguments" for name in _ACCELERATOR},
    **{f"{name}(tokenizer=)": "trainer-takes-old-arguments" for name in ("Trainer", "Seq2SeqTrainer")},
}
# No comparison of definitions shows keywords that were read from **kwargs, or a lost base class.
_BY_HAND = {
    "transformers.modeling_utils": {
        ">=4.52.0": ["PreTrainedModel.generate>generate-serves-old-models"],
        ">=5.0.0": [
            f"from_pretrained({name}=)>from-pretrained-takes-old-arguments"
            for name in ("load_in_8bit", "load_in_4bit", "use_auth_token", "resume_download")
        ],
    }
}


def write(library: str, rows: Rows) -> dict[str, Counter[str]]:
    """Writes the library's file. Returns, by the release that removed them, the counts of what is still gone."""
    rows = _without_inherited(rows) if library == "trl" else rows
    pairs = [(module, row.partition(">")[0]) for module, spans in rows.items() for it in spans.values() for row in it]
    _save(library, rows)  # hfpatch goes by this file
    plain, patched = (dict(zip(pairs, _states(library, pairs, active))) for active in (False, True))
    kept: Rows = defaultdict(lambda: defaultdict(list))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for module, span, row in ((it, span, row) for it in rows for span, some in rows[it].items() for row in some):
        name, is_open = row.partition(">")[0], "<" not in span
        key, member = (module, name), name.partition(".")[2]
        if is_open and plain[key] == "there":
            continue
        if "(" in name:
            is_back, row = name in _HONOURED, f"{name}>{_HONOURED[name]}" if name in _HONOURED else name
        else:
            is_back = patched[key] == "there" if is_open else ">" in row
        is_telling = library in _RECOGNISED and "_" in member.strip("_") and ".models." not in module
        is_telling = is_telling and member not in _names_in_use(library, is_back)
        is_telling = is_telling and plain[key] == "gone" and is_open
        kept[module][span].append(row + removed.TELLING * is_telling + removed.LOST * (not is_back))
        if is_open and plain[key] == "gone":
            kind = "arguments" if "(" in name else "members" if member else "names"
            counts[span[2:]].update({kind: 1, f"{kind} back": int(is_back)})
    for module, spans in _BY_HAND.items() if library == "transformers" else ():
        for span, some in spans.items():
            kept[module][span] += some
    _save(library, kept)
    return counts


def _without_inherited(rows: Rows) -> Rows:
    """What one of trl's configs or trainers stops defining, it may still get from its base in transformers."""

    def in_base(row: str) -> tuple[str, str]:
        return "transformers", re.sub(
            r"^\w*Trainer(?=[.(])", "Trainer", re.sub(r"^\w*Config(?=[.(])", "TrainingArguments", row)
        )

    every = (in_base(row) for spans in rows.values() for some in spans.values() for row in some)
    asked = sorted({each for each in every if re.match(r"(Trainer|TrainingArguments)[.(]", each[1])})
    inherited = {each for each, state in zip(asked, _states("transformers", asked, False)) if state == "there"}
    # What the base has lost since goes with the release of transformers, whose list has it.
    bases = [*removed.removals("transformers.trainer"), *removed.removals("transformers.training_args")]
    inherited |= {("transformers", each.name) for each in bases if not each.is_argument}
    return {
        module: {span: [row for row in some if in_base(row) not in inherited] for span, some in spans.items()}
        for module, spans in rows.items()
    }


def _save(library: str, rows: Rows) -> None:
    lines = [
        f"{json.dumps(module)}: {json.dumps({span: ' '.join(sorted(names)) for span, names in sorted(spans.items())})}"
        for module, spans in sorted(rows.items())
    ]
    (FOLDER / f"{library}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _with_neighbours(stack: stacks.Stack) -> stacks.Stack:
    return stack._replace(pins=(*stack.pins, *((name, stacks.LATEST) for name in ("datasets", "diffusers", "trl"))))


def _states(library: str, pairs: list[tuple[str, str]], active: bool) -> list[str]:
    stack = stacks.named()["newest"]
    python = venvs.build(stack if library in _RECOGNISED else _with_neighbours(stack)).python
    start = "import hfpatch, runpy; runpy.run_module('lab.api.worker', run_name='__main__')"
    variables = environment(
        HFPATCH=str(int(active)), HFPATCH_ENABLE="old-api", HF_HUB_OFFLINE="1", TRANSFORMERS_VERBOSITY="error"
    )
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results")
        subprocess.run([python, "-c", start, results], input=json.dumps(pairs), text=True, env=variables, check=True)
        return json.loads(results.read_text())


@functools.lru_cache(maxsize=None)
def _names_in_use(library: str, outside_models: bool) -> set[str]:
    """Every function, variable, attribute and field that the code of the newest release mentions."""
    found: set[str] = set()
    with wheels.opened(library, releases.within(library)[-1]) as wheel:
        for name in wheel.namelist():
            if name.endswith(".py") and not (outside_models and "/models/" in name):
                nodes = ast.walk(parse(wheel.read(name)))
                found.update(getattr(node, field, "") for node in nodes for field in ("attr", "id", "name"))
    return found
