"""Says what is missing or refused where no list knows the name, and what to type."""

from __future__ import annotations

import re
import shlex
from typing import Iterator, Sequence

from packaging.version import Version

from hfpatch.catalog import modules, removed
from hfpatch.catalog.diagnosis import removed_names
from hfpatch.catalog.diagnosis.matching import Match
from hfpatch.catalog.diagnosis.tracebacks import Raised
from hfpatch.catalog.problems import CAUSE, Problem
from hfpatch.project.locking.additions import is_standard
from hfpatch.project.locking.providers import providers_of
from hfpatch.project.model import name_of
from hfpatch.project.packages import python_change

_MODULE = re.compile(r"No module named '?([A-Za-z_][\w.]*\w|\w)")
_NAME = re.compile(r"cannot import name '(?P<name>\w+)' from (?:partially initialized module )?'(?P<module>[\w.]+)'")
_GLOBAL = re.compile(r"module '?(?P<module>[\w.]+)'? has no attribute '?(?P<name>\w+)")
_MEMBER = re.compile(r"'(\w+)' object has no attribute '(\w+)'")
_KEYWORD = re.compile(r"(?:(\w+)\.)?(\w+)\(\) got an unexpected keyword argument '(\w+)'")
_UNUSED = re.compile(r"not used by the (?:HfArgumentParser|model): \['(?:--)?(\w+)")
_ASKED_FOR = re.compile(r"requires the (\w+) library|pip install (?:-U |--upgrade )?['\"]?([A-Za-z][\w.-]*\w)")
_MODEL_TYPE = re.compile(r"has model type `([\w-]+)`|KeyError: \(?'([\w-]+)'")
# By the name of a class or a function, for a message that comes without the library's frames.
_OWNERS = {
    "trl": r"(SFT|DPO|PPO|GRPO|KTO|ORPO|CPO|RLOO|Reward)(Trainer|Config)",
    "peft": r"Peft\w+|(Ada)?Lora(Config|Model)|get_peft_model\w*|prepare_model_for_\w+",
    "accelerate": r"Accelerator\w*|\w+Plugin|dispatch_model|infer_auto_device_map|load_checkpoint_\w+",
    "huggingface_hub": r"HfApi|InferenceClient|hf_hub_download|snapshot_download|create_repo|login",
    "datasets": r"(Iterable)?Dataset(Dict)?|load_dataset|BuilderConfig",
    "diffusers": r"\w*Diffusion\w*Pipeline|UNet\w+Model|Autoencoder\w+",
    "transformers": r"\w*(Trainer|TrainingArguments|Tokenizer(Fast)?|PreTrainedModel|Cache|DataCollator\w*)"
    r"|[A-Z]\w+For[A-Z]\w+|(Generation|BitsAndBytes|Pre[Tt]rained)Config|GenerationMixin|from_pretrained",
}
_RESPELT = {"llava_next_video": Version("4.45.0")}  # model types that came later than their folder
_OWN_TIME = "hfpatch run --use . -- COMMAND"


def explain(errors: Sequence[Raised]) -> list[Match]:
    """Of the last error that it can read. The outer ones of a chain mostly say only that something failed."""
    for raised in reversed(errors):
        if found := list(_causes(" ".join(raised.message.split()), raised)):
            return [Match(each, each.readme.errors[0], "", False, 0) for each in found]
    return []


def _causes(message: str, raised: Raised) -> Iterator[Problem]:
    if (match := _MODULE.search(message)) and removed_names.is_shadowed(message):
        top, _, inner = match[1].partition(".")
        yield _missing_name(top, inner, match[0], True)
    elif match:
        yield _missing_module(match[1], match[0])
    elif match := _NAME.search(message) or _GLOBAL.search(message):
        file = re.search(r"\(([^()]*\.py)\)", message[match.end() :])
        is_own = bool(file and "-packages" not in file[1] and not re.search(r"[/\\](python3[\d.]*|Lib)[/\\]", file[1]))
        yield _missing_name(match["module"], match["name"], match[0], is_own or "partially init" in message)
    elif match := _KEYWORD.search(message):
        yield from _refused(match[1] or "", match[2], match[3], match[0], raised)
    elif match := _UNUSED.search(message):
        yield from _refused(
            "TrainingArguments" if "Parser" in match[0] else "GenerationMixin", "", match[1], match[0], raised
        )
    elif (match := _MEMBER.search(message)) and (library := _owner(match[1])):
        yield _of_another_release(library, f"{match[1]} has no {match[2]}", match[0])
    elif match := _MODEL_TYPE.search(message):
        if match[1] or "last=configuration_auto.py:__getitem__" in raised.frames:
            yield _unknown_model_type(match[1] or match[2], match[0])
    elif re.match(r"\w*(Import|NotFound)Error", message):
        for match in _ASKED_FOR.finditer(message):
            word = match[1] or match[2]
            if names := providers_of(word) or providers_of(word.lower().replace("-", "_").replace("pytorch", "torch")):
                summary = f"{names[0]} is not installed, or is too old."
                yield _cause(
                    "package-is-missing", summary, match[0], "Install it.", f"pip install --upgrade {names[0]}"
                )
                return


def _missing_module(name: str, text: str) -> Problem:
    top, names = name.partition(".")[0], providers_of(name) or providers_of(f"{name}.protobuf" * (name == "google"))
    if change := python_change(top):
        if change.startswith("<"):
            remedy = f"Run it on Python {change[1:]} or later."
            return _cause("code-needs-other-python", f"This Python does not have {top} yet.", text, remedy)
        before = f"3.{int(change[2:]) - 1}"
        summary, remedy = f"Python {change} has removed {top}.", f"Make an environment on Python {before}."
        lock = f"hfpatch lock . --python {before} -o locked.txt"
        return _cause(
            "code-needs-other-python", summary, text, remedy, lock, f"python{before} -m pip install -r locked.txt"
        )
    if "." in name and names == providers_of(top):
        return _missing_name(name.rpartition(".")[0], name.rpartition(".")[2], text, False)
    if is_standard(top):
        remedy = "Install the system's package for it, or take a Python from conda or uv."
        return _cause("code-needs-other-python", f"This Python was built without {top}.", text, remedy)
    more = "To list all that a script lacks here, run: pip list | hfpatch check - SCRIPT"
    if names:
        summary = f"The package {names[0]} is not installed."
        return _cause("package-is-missing", summary, text, f"Install it. {more}", f"pip install {names[0]}")
    remedy = (
        "If it is a folder of the project, put the folder above it on the path. Otherwise install its package, which "
        f"is often called so too: pip install {name_of(top)}. "
        f"Check that name first, since anyone may have taken it. {more}"
    )
    summary = f"{top} is not installed, or is the project's own and not on the path."
    return _cause("package-is-missing", summary, text, remedy, "PYTHONPATH=. COMMAND")


def _missing_name(module: str, name: str, text: str, is_own: bool) -> Problem:
    top = module.partition(".")[0]
    names = providers_of(top)
    if is_own and names:
        summary = f"The {top} that was imported is the project's own, or a source checkout, and has no {name}."
        remedy = "A file that only has its name must be renamed. A changed copy needs the other libraries of its time."
        return _cause("own-copy-lacks-name", summary, text, remedy, _OWN_TIME)
    if is_standard(top) and not is_own:
        remedy = "Run it on the Python that the project was written for. lock names that."
        return _cause(
            "code-needs-other-python", f"This Python's {module} has no {name}.", text, remedy, "hfpatch lock ."
        )
    if names:
        return _of_another_release(names[0], f"{module} has no {name}", text)
    remedy = (
        f"If {top} is the project's own, a file is missing, two import each other, or another module of that name "
        "comes first on the path. If it is installed, the code needs another release, such as that of its own day."
    )
    return _cause("code-needs-other-release", f"{module} has no {name}.", text, remedy, _OWN_TIME)


def _unknown_model_type(model_type: str, text: str) -> Problem:
    first = _RESPELT.get(model_type) or modules.added_in(f"transformers.models.{model_type.replace('-', '_')}")
    summary = f"This transformers has no code for the model type {model_type}."
    if not first:
        remedy = (
            "Upgrade if the model is newer than your release. Otherwise its code is in a package that must be imported "
            "first, or in its own folder: if you trust that, pass trust_remote_code=True."
        )
        return _cause("model-needs-other-release", summary, text, remedy, "pip install --upgrade transformers")
    pin = modules.nearest_pin("transformers", first)
    remedy = f"It came in {first}, and transformers 5 has dropped some old types. Run it on {pin}, or install that."
    return _cause("model-needs-other-release", summary, text, remedy, f"hfpatch run --use . --use {pin} -- COMMAND")


def _refused(cls: str, function: str, keyword: str, text: str, raised: Raised) -> Iterator[Problem]:
    library = _owner(cls) or _owner(function)
    if not cls and function == "__init__":  # before 3.10, Python does not name the class
        known = {
            each.name.partition("(")[0] for each in removed.mentioning(f"({keyword}=)") if ".models." not in each.module
        }
        for each in sorted(known, key=len)[:2]:
            yield from removed_names.causes_of(f"{each}.{text}")
        if known:
            return
    for old, (new, since) in removed_names.RENAMED.items():
        if new == keyword and (owner := library or next(iter(since))) in since:
            summary = f"{owner} takes {new} only from {since[owner]} on. This release calls it {old}."
            upgrade = f"pip install {shlex.quote(f'{owner}>={since[owner]}')}"
            yield _cause("code-needs-other-release", summary, text, f"Upgrade it, or pass {old}= instead.", upgrade)
            return
    in_frames = next((each for each in removed.LIBRARIES if f"last={each}/" in raised.frames), "")
    if library := library or in_frames or next((each for each in removed.LIBRARIES if each in raised.packages), ""):
        yield _of_another_release(name_of(library), f"{cls or function} does not take {keyword}", text)


def _of_another_release(package: str, what: str, text: str) -> Problem:
    package = name_of(package)
    summary = f"With the installed {package}, {what}. The code was written for another release, or misspells it."
    upgrade = f"pip install --upgrade {package}"
    if package.startswith("torch"):  # --use leaves those as they are
        remedy = f"If the code is older, install the releases of its day. If it is newer, run: {upgrade}"
        lock = "hfpatch lock . -o locked.txt", "pip install -r locked.txt"
        return _cause("code-needs-other-release", summary, text, remedy, *lock)
    remedy = f"If the code is older, run it in its folder on the releases of its day. If it is newer, run: {upgrade}"
    return _cause("code-needs-other-release", summary, text, remedy, _OWN_TIME)


def _owner(name: str) -> str:
    return next((library for library, pattern in _OWNERS.items() if re.fullmatch(pattern, name)), "")


def _cause(name: str, summary: str, text: str, remedy: str, *commands: str) -> Problem:
    cause = Problem(name, "", CAUSE, "", ())
    cause.row = {"summary": summary, "errors": [text], "remedy": remedy, "commands": list(commands)}
    return cause
