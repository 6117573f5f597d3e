# /// script
# dependencies = [
#     "nox>=2026.10.20", "uv>=0.13", "py-rattler>=0.30,<0.31", "pytest>=8", "packaging", "PyYAML",
#     "ruff>=0.17,<0.18", "mypy>=2.5,<2.6", "types-PyYAML", "resolvelib", "tomli", "matplotlib>=3.7",
#     "import-linter>=2.7",
# ]
# ///
"""The sessions follow from compat_matrix.yaml. `python -m lab SESSION` installs nox and runs one."""

import os
import sys
import tempfile
from pathlib import Path

import nox

sys.path.insert(0, str(Path(__file__).parent))

from hfpatch.catalog.entries import Entry
from hfpatch.catalog.matrix import load_matrix
from lab import catalogue
from lab.cache import environment
from lab.environments import quick, stacks, venvs

# The lab builds the environments, so that they can share a few CPU builds of torch.
nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "test"]

MATRIX = load_matrix()
QUICK = "LAB_QUICK"  # set by `test` for the sessions that it starts


def python(session: nox.Session, *arguments: str, executable: object = sys.executable) -> None:
    unset = dict.fromkeys(os.environ)
    session.run(str(executable), *arguments, env={**unset, **environment()}, external=True)


def pytest(session: nox.Session, *arguments: str, executable: object = sys.executable) -> None:
    with tempfile.TemporaryDirectory() as folder:  # of its own, since sessions run side by side
        python(
            session, "-m", "pytest", "-q", f"--basetemp={folder}", *arguments, *session.posargs, executable=executable
        )


def quick_only() -> list[str]:
    return ["--quick"] if os.environ.get(QUICK) else []


def mark_as_measured(session: nox.Session, report: Path) -> None:
    """After a whole run, whose tests have checked the counts in it."""
    if not session.posargs and not quick_only():
        catalogue.mark_as_measured(report)


@nox.session
def test(session: nox.Session) -> None:
    """Every session tagged ci, as many at once as there are cores. The stacks share their tests out."""
    os.environ[QUICK] = "1"
    python(session, "-m", "nox", "--tags", "ci", "--parallel", "auto", "--allow-parallel")


@nox.session
def demo(session: nox.Session) -> None:
    """The examples on an old stack, without and with hfpatch. Takes a model's name."""
    python(session, "-m", "lab.demo", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff on all code, mypy on all but the tests, and the direction of imports."""
    python(session, "-m", "ruff", "check", ".")
    python(session, "-m", "ruff", "format", "--check", ".")
    python(session, "-m", "mypy")
    python(session, "--no-cache", "--no-logo", executable=Path(sys.executable).with_name("lint-imports"))


@nox.session(tags=["ci"])
@nox.parametrize(
    "version,dependencies", [nox.param("3.8", "lowest-direct", id="oldest"), nox.param("3.15", "highest", id="newest")]
)
def unit(session: nox.Session, version: str, dependencies: str) -> None:
    """The tests that need no torch, on the oldest or the newest Python and dependencies."""
    pytest(session, "tests/unit", executable=venvs.without_libraries(version, dependencies))


@nox.session(tags=["ci"])
def installation(session: nox.Session) -> None:
    """A wheel, a source archive, a git URL and an editable install, outside the checkout."""
    pytest(session, "tests/releases/test_installation.py", *quick_only())


@nox.session(tags=["ci"])
def launchers(session: nox.Session) -> None:
    """torchrun, accelerate launch, spawned workers and Jupyter; and the demo."""
    pytest(session, "tests/releases/test_launchers.py", "tests/releases/test_demo.py", *quick_only())


@nox.session(tags=["ci"])
def job(session: nox.Session) -> None:
    """The grid's job on the commonest broken stacks, and a real 4-bit model."""
    pytest(session, "tests/releases/test_job.py", *quick_only())


@nox.session(tags=["ci"])
def edges(session: nox.Session) -> None:
    """The differential test: each bug at the edges of its ranges. In `test`, only on the quick stacks."""
    pytest(session, "tests/releases/test_differential.py", *quick_only())


@nox.session(tags=["ci"])
def idioms(session: nox.Session) -> None:
    """Small programs that work without hfpatch must work the same with it."""
    pytest(session, "tests/idioms", *quick_only())


@nox.session(tags=["ci"])
def invariants(session: nox.Session) -> None:
    """What must always be true, for every architecture and on every series. Resumes. In `test`, a sample."""
    pytest(session, "tests/invariants", *quick_only())


@nox.session(name="real-releases", tags=["ci"])
def real_releases(session: nox.Session) -> None:
    """`--use` on each Python, and under torchrun, accelerate, Jupyter and Ray. In `test`, the job on two series."""
    pytest(session, "tests/releases/test_use.py", *["-k", "test_a_series"] * len(quick_only()))


@nox.session
def series(session: nox.Session) -> None:
    """A LoRA job through `--use` on each series of transformers 4. Takes series or Pythons, and resumes. Not in CI."""
    python(session, "-m", "lab.series", *session.posargs)


@nox.session
def upstream(session: nox.Session) -> None:
    """accelerate's own tests, without and with hfpatch. Not part of CI."""
    pytest(session, "-rP", "tests/releases/test_upstream.py")


@nox.session(name="later-files", tags=["ci"])
def later_files(session: nox.Session) -> None:
    """New releases write models, tokenizers, adapters and checkpoints, and old ones read them. In `test`, three."""
    pytest(session, "tests/later_files", *quick_only())
    mark_as_measured(session, catalogue.REPORTS / "later-files.md")


@nox.session(name="old-code", tags=["ci"])
def old_code(session: nox.Session) -> None:
    """Programs of 2023 on later releases, against their results on transformers 4.31. In `test`, on the newest."""
    pytest(session, "tests/old_code", *quick_only())


@nox.session
def api(session: nox.Session) -> None:
    """Write down anew what each release has removed, what comes back, and what public code uses. Not part of CI."""
    python(session, "-m", "lab.api")


@nox.session(name="model-types")
def model_types(session: nox.Session) -> None:
    """Write down anew which release of transformers first had each model type."""
    python(session, "-m", "lab.model_types")


@nox.session
def bench(session: nox.Session) -> None:
    """Speed and memory against their limits. Needs valgrind. Takes parts. Not part of CI."""
    python(session, "-m", "lab.bench", *session.posargs)


@nox.session(name="bench-planning")
def bench_planning(session: nox.Session) -> None:
    """Planning 10,000 tensors on 8 simulated GPUs, against the newest accelerate. Takes releases. Not part of CI."""
    python(session, "-m", "lab.bench.planning", *session.posargs)


@nox.session(name="newer-tests")
def newer_tests(session: nox.Session) -> None:
    """The newest tests of accelerate, peft and datasets on old releases, and a real model, split. Not part of CI."""
    pytest(session, "-rP", "tests/newer")
    mark_as_measured(session, catalogue.REPORTS / "newer-tests.md")


@nox.session
def sweep(session: nox.Session) -> None:
    """The probes on every release, against the matrix. Takes ids, and resumes. Not part of CI."""
    python(session, "-m", "lab.sweep", *session.posargs)


@nox.session
def grid(session: nox.Session) -> None:
    """One real job on 360 combinations of releases and on the projects' stacks. Resumes. Not part of CI."""
    python(session, "-m", "lab.grid")


@nox.session
def projects(session: nox.Session) -> None:
    """Public projects as they resolve today, with hfpatch, and as locked. Takes names. Not part of CI."""
    python(session, "-m", "lab.projects", *session.posargs)


@nox.session
def pins(session: nox.Session) -> None:
    """`hfpatch check` against each project's real stack, each pin that it proposes, and pip. Not part of CI."""
    pytest(session, "-rP", "tests/releases/test_pins.py", "tests/releases/test_pip_commands.py")


@nox.session
def sharded(session: nox.Session) -> None:
    """DeepSpeed ZeRO-2, ZeRO-3 and FSDP on two CPU ranks, without and with hfpatch. Not part of CI."""
    pytest(session, "tests/sharded")


@nox.session
def placement(session: nox.Session) -> None:
    """What people do with device maps, on simulated GPUs and releases of transformers from each era. Not part of CI."""
    pytest(session, "tests/placement")


@nox.session
def security(session: nox.Session) -> None:
    """The security patches on three releases: `hfpatch verify`, and public models. Not part of CI."""
    pytest(session, "-rP", "tests/releases/test_security.py")


@nox.session
def pairs(session: nox.Session) -> None:
    """`hfpatch verify` on releases that are not of one time. Not part of CI."""
    pytest(session, "-rP", "tests/releases/test_pairs.py")


@nox.session
def docs(session: nox.Session) -> None:
    """Write the generated files anew: the index, the stacks of the quick tests, and the pages."""
    python(session, "-m", "lab.generated")


def add_stack_session(name: str, stack: stacks.Stack, whole: bool, in_ci: bool) -> None:
    def run(session: nox.Session) -> None:
        options = [] if whole and not os.environ.get(QUICK) else [f"--share-of={name}"]
        folders = [] if any(each.startswith("tests/") for each in session.posargs) else ["tests/contract", "tests/bugs"]
        pytest(session, *folders, *options, *quick_only(), executable=venvs.build(stack).python)

    run.__doc__ = f"Python {stack.python}, {stack}"
    nox.session(name=f"stack-{name}", tags=["stacks", *["ci"] * in_ci])(run)


def add_patch_session(entry: Entry) -> None:
    def run(session: nox.Session) -> None:
        only = f"[{entry.id}:"
        pytest(session, "tests/releases/test_differential.py", "-k", only)

    run.__doc__ = f"The edges of {entry.required}"
    nox.session(name=f"patch-{entry.id}")(run)


for name, stack in stacks.named().items():
    add_stack_session(name, stack, whole=True, in_ci=name in quick.PROJECTS)
for name, stack in quick.beside_projects().items():
    add_stack_session(name, stack, whole=False, in_ci=True)
for entry in (*MATRIX.patches, *MATRIX.advisories):
    add_patch_session(entry)
