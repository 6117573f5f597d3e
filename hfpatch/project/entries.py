"""Which of a folder's files people start."""

from __future__ import annotations

import contextlib
import glob
import os
import re

from hfpatch.project.code import Code

MOST = 12
_MAIN = re.compile(r"(?:^|[_-])((pre)?train(ing)?|fine[_-]?tun(e|ing)|sft)(?:$|[_-])|^(__)?(main|run|app|cli)(__)?$")
_STARTED = re.compile(
    r"\b(?:python[\d.]*|torchrun|deepspeed|launch|uv run)\s[^\n`]{0,300}?(?:([\w./-]+\.py)\b|-m (?!torch|pip)([\w.]+))"
)
_ASIDE = re.compile(r"(?:^|[/\\])(tools?|utils?|tasks|examples?|benchmarks?|eval\w*|demos?|experiments?)[/\\]")


def scripts(project: Code) -> list[str]:
    """Those that were named. Else those that the README starts or that are named for training, or all at the top."""
    if project.scripts:
        return list(project.scripts)
    found = [script for folder in project.folders for script in _of(folder, project)]
    if len(found) > MOST:
        project.notes.append(f"Only {MOST} of {len(found)} scripts are judged. Name another to have it judged.")
    return list(dict.fromkeys(found))[:MOST]


def _of(folder: str, project: Code) -> list[str]:
    start = os.path.join(folder, "") * (folder != os.curdir)
    paths = {file: file[len(start) :] for file in project.files if file.startswith(start)}
    named = [file for file, path in paths.items() if _MAIN.search(os.path.splitext(os.path.basename(path))[0].lower())]
    top = [file for file, path in paths.items() if os.sep not in path]
    if len(top) > 1:
        text = b"\n".join(map(project.load, top[:100])).decode(errors="replace")
        imported = set(re.findall(r"(?m)^(?:from|import) \.?(\w+)", text))
        top = [each for each in top if paths[each][:-3] not in imported or b"__main__" in project.load(each)] or top
    told = [each for each in _in_the_readme(folder) if each in paths]
    if found := [*(each for each in top if each in named), *told]:
        return list(dict.fromkeys(found))
    below = [each for each in named if not _ASIDE.search(paths[each])]
    if top or below:
        return [*top, *_shallowest(below)]
    return _shallowest([file for file, path in paths.items() if not _ASIDE.search(path)] or list(paths))


def _shallowest(files: list[str]) -> list[str]:
    least = min((each.count(os.sep) for each in files), default=0)
    return [each for each in files if each.count(os.sep) == least]


def _in_the_readme(folder: str) -> list[str]:
    text = ""
    for file in glob.glob(os.path.join(glob.escape(folder), "[Rr][Ee][Aa][Dd][Mm][Ee].md")):
        # The readers of requirements have said so if it cannot be read.
        with contextlib.suppress(OSError), open(file, encoding="utf-8", errors="replace") as opened:
            text = opened.read(2**20).replace("\\\n", " ")
    paths = (path or f"{module.replace('.', '/')}.py" for path, module in _STARTED.findall(text))
    return [os.path.normpath(os.path.join(folder, each)) for each in paths]
