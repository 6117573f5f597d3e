"""What every patch must do, checked for each patch that this stack needs."""

import importlib
import json
import logging
import os
import random
import subprocess
import sys
from types import ModuleType

import pytest
import torch

import hfpatch
from hfpatch import _watcher
from hfpatch.catalog.compiled import all_rows, rows_of
from hfpatch.catalog.entries import KINDS
from hfpatch.catalog.index import COMPANIONS
from hfpatch.catalog.index.shared_functions import SHARED
from hfpatch.cli.verify.outcome import Outcome
from hfpatch.cli.verify.worker import Job, run_forked
from hfpatch.patching.changes import Awaited, Wrap
from hfpatch.patching.handle import Patch
from hfpatch.patching.sites import Layer, function_of
from hfpatch.patching.subclasses import LateWrap
from hfpatch.runtime.notices import Reporter
from hfpatch.runtime.registry import registry
from tests.stack import here

pytestmark = pytest.mark.unpatched


COVERED_BY_AN_OPT_IN = {
    "accumulation-averages-batches": {"accumulation-matches-large-batch", "trainer-serves-old-code"},
    "resume-counts-batches": {"accumulation-uses-every-batch"},
}
_WRAPPED_AT_ONCE = """
import contextlib, importlib, hfpatch
with contextlib.suppress(ImportError):  # a module of other releases
    importlib.import_module({target!r}.partition(":")[0])
importlib.import_module({own!r})
from hfpatch.patching.changes import Change
from hfpatch.patching.sites import function_of, site_of
change = Change({target!r}, None)
assert not change.finds_target() or site_of(function_of(change.live)), change.target
"""
BY_ID_ONLY = {entry.id for entry in here.NEEDED if entry.by_id_only}
each_patch = pytest.mark.parametrize("entry", here.NEEDED, ids=lambda entry: entry.id)


def patch_module(entry):
    return importlib.import_module(f"{entry.package}.patch")


def targets(entry):
    """The functions that it wraps."""
    patch = Patch(Reporter(entry, tuple))
    patch_module(entry).apply(patch)
    return [change.target for change in patch.changes if isinstance(change, Wrap)]


def import_awaited(entry):
    """For a patch that has nothing to change until a model's module is imported."""
    patch = Patch(Reporter(entry, tuple))
    patch_module(entry).apply(patch)
    if all(isinstance(change, Awaited) for change in patch.changes):
        for change in patch.changes:
            importlib.import_module(change.module)


def layers(entry):
    return [change for change in registry.installation(entry.id).changes if isinstance(change, Wrap)]


def live(target):
    module, path = target.split(":")
    found = sys.modules[module]
    for name in path.split("."):
        found = vars(found)[name]
    return function_of(found)


_ELSEWHERE = ("torch.nn.modules.module", "torch.nn.parallel.data_parallel")


def everything():
    """Every global of the libraries, and every attribute of the classes that they define."""
    found = {}
    for module_name, module in list(sys.modules.items()):
        in_library = module_name.partition(".")[0] in (*here.VERSIONS, "huggingface_hub")
        if (in_library or module_name in _ELSEWHERE) and issubclass(type(module), ModuleType):
            for name, value in list(vars(module).items()):
                found[module_name, name] = value
                if issubclass(type(value), type) and value.__module__ == module_name:
                    found.update({(module_name, name, key): each for key, each in vars(value).items()})
    found.update({("visitor", each.package): each for each in _watcher.visitors})
    return found


def changed_since(before):
    now = everything()
    added = now.keys() - before.keys()
    changes = [change for each in registry._installations.values() for change in each.changes]
    ours = {(change.module, *change.target.partition(":")[2].split(".")) for change in changes}
    ours.update(key for key in added if key[0] == "visitor")
    return [*(added & ours), *(key for key in before if now.get(key, before) is not before[key])]


def activate_alone(entry):
    hfpatch.activate(enable=entry.id, disable=KINDS, strict=True)


_IMPORTABLE = ", ".join(name for name in here.VERSIONS if name not in here.CONSUMERS)  # without hfpatch
ORDERS = {
    "hfpatch first": f"import hfpatch, {', '.join(here.VERSIONS)}, transformers.trainer",
    # Where the import of Trainer is what fails, hfpatch has to come before it.
    "hfpatch last": f"import {_IMPORTABLE}, transformers{'' if here.CONSUMERS else '.trainer'}, hfpatch",
}


@pytest.fixture(scope="module")
def selected(request):
    """The patches that this run checks."""
    cases = [item.callspec.params for item in request.session.items if "entry" in item.fixturenames]
    return list(dict.fromkeys(case["entry"] for case in cases))


# In the quick tests, `verify` and the edges run every probe with hfpatch first.
@pytest.fixture(scope="module", params=[pytest.param("hfpatch first", marks=pytest.mark.slow), "hfpatch last"])
def outcomes(request, selected, tmp_path_factory):
    """Every probe, with all the patches on together, in a new interpreter."""
    results = tmp_path_factory.mktemp("order") / "results"
    jobs = [Job(entry.id, f"{entry.package}.probe", entry.module) for entry in selected]
    order = {"jobs": jobs, "results": str(results)}
    script = (
        f"{ORDERS[request.param]}, json, sys; from hfpatch.cli.verify.worker import serve; serve(json.load(sys.stdin))"
    )
    variables = {**os.environ, "HFPATCH_ENABLE": here.EVERY_OPT_IN, "HFPATCH_STRICT": "1", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-c", script], input=json.dumps(order), text=True, env=variables, check=True)
    return {job.id: Outcome(*json.loads(line)) for job, line in zip(jobs, results.read_text().splitlines())}


@each_patch
def test_it_fixes_the_bug_in_either_order_of_import(entry, outcomes):
    outcome = outcomes[entry.id]
    assert (outcome.verdict(entry.readme.errors), outcome.state) == ("right", "applied"), outcome.log
    # An old API may have served the very names that a neighbour's import lacks.
    covered_by = {"transformers-keeps-old-names"} if entry.consumer else COVERED_BY_AN_OPT_IN.get(entry.id, set())
    assert outcome.fired or covered_by.intersection(outcome.all_fired)


@each_patch
@pytest.mark.slow
def test_activating_twice_changes_nothing(entry):
    activate_alone(entry)
    once = everything()
    activate_alone(entry)
    assert changed_since(once) == []
    assert here.record(entry.id).state == "applied"


@each_patch
def test_undoing_restores_the_very_same_objects(entry):
    patch_module(entry)
    import_awaited(entry)
    before = everything()
    activate_alone(entry)
    changed = changed_since(before)
    assert changed
    hfpatch.deactivate()
    assert changed_since(before) == []
    assert everything().keys() & changed <= before.keys()
    assert here.record(entry.id).state == "disabled"


@each_patch
@pytest.mark.slow
def test_without_it_the_others_on_its_functions_give_right_results(entry, tmp_path):
    """Where its own bug then stops a probe, that is no wrong result."""
    beside = {name for ids in SHARED.values() if entry.id in ids for name in ids} - {entry.id}
    others = [each for each in here.NEEDED if each.id in beside]
    hfpatch.activate(enable=here.EVERY_OPT_IN, disable=entry.id, strict=True)
    states = here.states()
    assert states == {**dict.fromkeys(states, "applied"), entry.id: "disabled"}
    wrong = {}
    for other in others:
        hfpatch.activate(enable=here.EVERY_OPT_IN, disable=[entry.id, *BY_ID_ONLY - {other.id}])
        outcome = run_forked(Job(other.id, f"{other.package}.probe", other.module), str(tmp_path))
        if outcome.verdict(other.readme.errors) != "right" and outcome.verdict(entry.readme.errors) != "bug":
            wrong[other.id] = str(outcome)
    assert wrong == {}


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_fixes_is_the_same_however_the_patches_are_loaded(seed):
    def order():
        wraps = [wrap for entry in here.NEEDED for wrap in layers(entry)]
        return {wrap.target: [layer.order for layer in wrap.site.layers] for wrap in wraps}

    hfpatch.activate(enable=here.EVERY_OPT_IN, strict=True)
    expected, chance = order(), random.Random(seed)
    assert all(len(set(each)) == len(each) for each in expected.values())
    hfpatch.deactivate()
    for library in COMPANIONS:
        chance.shuffle(rows_of(library))
    hfpatch.activate(enable=here.EVERY_OPT_IN)
    for entry in chance.sample(here.NEEDED, len(here.NEEDED)):
        registry._load(registry.installation(entry.id))
    assert order() == expected


@each_patch
def test_the_index_names_every_function_that_a_deferred_patch_wraps(entry):
    [row] = [row for row in all_rows() if row.entry == entry]
    for part, listed in row.parts.items():
        patch = Patch(Reporter(entry, tuple))
        patch.add = lambda target, value, can_wait=False, only_for="", add=patch.add: can_wait or add(target, value)
        getattr(patch_module(entry), part)(patch)
        patch.changes = [each for each in patch.changes if type(each) is not Awaited]
        plain = [
            each.target
            for each in patch.changes
            if isinstance(each, Wrap) and not each.layer.adds and not each.layer.lenient
        ]
        assert listed is None or (len(plain) == len(patch.changes) and set(plain) <= set(listed))


@each_patch
def test_no_copy_of_the_original_is_left(entry):
    originals = [live(target) for target in targets(entry) if "." not in target.split(":")[1]]
    activate_alone(entry)
    assert [key for key, value in everything().items() if any(value is each for each in originals)] == []


@pytest.mark.needs("compile")
@pytest.mark.share("ends")
def test_torch_compile_goes_through_every_wrapper(selected):
    for entry in selected:
        activate_alone(entry)
        for layer in layers(entry):
            # The library's function would raise on this call, so an answer can only come through the wrapper.
            layer.site.layers = []
            layer.site.add(
                Layer(lambda call: call.get("tensor_") + 2 if "tensor_" in call else call.proceed(), lenient=True)
            )
            function, blanks = live(layer.target), [None] * live(layer.target).__code__.co_argcount
            torch._dynamo.reset()
            compiled = torch.compile(lambda x, f=function, blanks=blanks: f(*blanks, tensor_=x) * 3, backend="eager")
            assert compiled(torch.ones(1)).item() == 9, layer.target


@pytest.mark.needs("compile")
def test_compiled_code_gets_the_fix():
    from accelerate.utils import compute_module_sizes

    hfpatch.activate(strict=True)
    holder = torch.nn.Module()
    holder.register_buffer("mask", torch.ones(64, dtype=torch.bool))
    function = sys.modules[compute_module_sizes.__module__].compute_module_sizes
    assert torch.compile(lambda x: x * function(holder)[""], backend="eager")(torch.ones(1)).item() == 64


@each_patch
@pytest.mark.parametrize("stage", ["planning", "installing"])
@pytest.mark.slow
def test_failing_half_way_leaves_no_trace(entry, stage, caplog):
    module, real = patch_module(entry), patch_module(entry).apply

    def failing(patch):
        real(patch)
        if stage == "planning":
            raise KeyError("renamed")
        patch.wrap(f"{entry.module}:renamed")(lambda call: None)

    module.apply = failing
    before = everything()
    with caplog.at_level(logging.WARNING, "hfpatch"):
        hfpatch.activate(enable=entry.id, disable=KINDS)
        registry.load_deferred()
    assert changed_since(before) == []
    assert here.record(entry.id).state == "failed"
    assert "renamed" in here.record(entry.id).reason
    # An advisory and the count of patches aside.
    warnings = [message for message in caplog.messages if "hfpatch explain" not in message and " gets " not in message]
    assert [entry.id in message and "renamed" in message for message in warnings] == [True]

    hfpatch.activate(enable=here.EVERY_OPT_IN)
    assert [name for name, state in here.states().items() if state != "applied"] == [entry.id]
    with pytest.raises(RuntimeError, match=entry.id):
        hfpatch.activate(enable=here.EVERY_OPT_IN, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("module", dict.fromkeys(entry.module for entry in here.NEEDED if not entry.consumer))
@pytest.mark.parametrize("enabled", ["", here.EVERY_OPT_IN])
def test_nothing_fails_whichever_module_is_imported_first(module, enabled):
    variables = {**os.environ, "HFPATCH_ENABLE": enabled, "HFPATCH_STRICT": "1"}
    subprocess.run([sys.executable, "-c", f"import hfpatch, {module}"], env=variables, check=True)


@pytest.mark.needs("compile")
def test_compiled_code_reads_the_arguments_in_each_fix():
    class Doubling(torch.nn.Module):
        def forward(self, x):
            return x * 2

    for number in range(2):
        wrap = LateWrap(lambda call: call.proceed() + call.x, (0, "", number), lenient=False)
        wrap.put_on(Doubling, "forward", at_once=True)
    model = Doubling()
    assert torch.compile(lambda x: model(x=x), backend="eager")(torch.ones(1)).item() == 4


@pytest.mark.parametrize(
    "entry",
    [
        pytest.param(entry, id=entry.id, marks=() if entry.folder.endswith("/models") else pytest.mark.slow)
        for entry in here.NEEDED
        if entry.id in {row.entry.id for row in all_rows() if row.awaits}
    ],
)
def test_a_target_is_wrapped_when_its_module_is_imported_first(entry):
    [targets] = [row.parts["apply"] for row in all_rows() if row.entry.id == entry.id]
    for target in targets:
        script = _WRAPPED_AT_ONCE.format(target=target, own=entry.module)
        subprocess.run([sys.executable, "-c", script], env={**os.environ, "HFPATCH_ENABLE": entry.id}, check=True)


@pytest.mark.needs("torch >=2.4.0")
def test_the_first_call_of_a_wrapper_compiles_into_one_graph():
    class Doubling(torch.nn.Module):
        def forward(self, x):
            return x * 2

    LateWrap(lambda call: call.proceed() + 1, (0, "", 0), lenient=False).put_on(Doubling, "forward")
    model = Doubling()
    assert torch.compile(lambda x: model(x), backend="eager", fullgraph=True)(torch.ones(1)).item() == 3
