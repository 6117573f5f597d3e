"""Every function that a patch or a detector wraps looks and travels as it did, and says nothing new."""

import copy
import functools
import inspect
import operator
import pickle
import sys
import warnings
from collections import Counter

import cloudpickle
import dill
import pytest

import hfpatch
from hfpatch.catalog.entries import KINDS, ON_REQUEST
from hfpatch.patching.changes import Wrap
from hfpatch.patching.lookalike import uncached
from hfpatch.patching.sites import Layer, function_of
from hfpatch.runtime.registry import registry
from tests.stack import here
from tests.stack.forks import in_fork

pytestmark = pytest.mark.unpatched
PICKLERS = (pickle, cloudpickle, dill)
each_patch = pytest.mark.parametrize("entry", here.NEEDED, ids=lambda entry: entry.id)


def installed_wraps(entry):
    """With the patch on and, for an opt-in, then with its detector alone."""
    others = [each.id for each in here.MATRIX.patches if each != entry]
    for choice in ({"enable": entry.id, "disable": KINDS}, {"disable": others})[: 1 + (entry.kind == "opt-in")]:
        hfpatch.activate(**choice, strict=True)
        installation = registry.installation(entry.id)  # none for an opt-in that has no detector
        yield from [each for each in (installation.changes if installation else ()) if isinstance(each, Wrap)]


def as_users_reach_it(wrap):
    """A class method pickles only when it is bound."""
    return operator.attrgetter(wrap.target.partition(":")[2])(sys.modules[wrap.module])


def parameters(function):
    code, spec = function.__code__, inspect.getfullargspec(function)
    return {
        "code": code.co_varnames[: code.co_argcount + code.co_kwonlyargcount],
        "defaults": (function.__defaults__, function.__kwdefaults__),
        "spec": spec._replace(annotations={}),
        "signature": list(inspect.signature(function).parameters.values()),
    }


def appearance(function):
    names = function.__name__, function.__qualname__, function.__module__, function.__code__.co_name
    source = None if function.__code__.co_filename == "<string>" else inspect.getsource(function)  # a dataclass's
    return names, function.__doc__, source, inspect.getfile(function), id(function.__globals__)


@each_patch
def test_introspection_sees_the_original(entry):
    for wrap in installed_wraps(entry):
        original, patched = uncached(function_of(wrap.site.replaced)), function_of(wrap.live)
        assert patched is not original
        assert appearance(patched) == appearance(original)
        if wrap.layer.adds:
            expected = sorted([*parameters(original)["signature"], *wrap.layer.adds], key=lambda each: each.kind)
            assert parameters(patched)["signature"] == expected
            assert {each.name for each in expected} <= set(patched.__code__.co_varnames)
        else:
            assert parameters(patched) == parameters(original), wrap.target
    assert {name: sys.modules[name].__version__ for name in here.VERSIONS} == here.VERSIONS


@pytest.mark.share("named")
@pytest.mark.parametrize("state", [pytest.param("not loaded yet", marks=pytest.mark.slow), "loaded"])
def test_functions_travel_with_all_patches_on(state):
    """A class method takes along the globals that it names, which other patches may have changed."""

    def wraps():
        hfpatch.activate(enable=ON_REQUEST, strict=state == "loaded")
        return [each for one in registry._installations.values() for each in one.changes if isinstance(each, Wrap)]

    for pickler in PICKLERS:
        in_fork(functools.partial(check_travel, wraps, pickler))


@each_patch
@pytest.mark.slow
def test_functions_travel_as_before_and_load_without_hfpatch(entry):
    for pickler in PICKLERS:
        check_travel(functools.partial(installed_wraps, entry), pickler)


def check_travel(wraps, pickler):
    def dumped(wrap):
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always")
            try:
                return pickler.dumps(as_users_reach_it(wrap)), len(heard)
            except (TypeError, AttributeError, RuntimeError, pickle.PicklingError):  # then it must fail unpatched too
                return None, len(heard)

    def loaded_name(data):
        try:
            loaded = pickler.loads(data)
        except (TypeError, AttributeError):  # a class method that takes along a table, or that has another's name
            return None
        return getattr(loaded, "fget", loaded).__name__

    sent = {}
    for wrap in wraps():
        dumped(wrap)  # it may import modules, which can warn as they are compiled
        sent[wrap] = dumped(wrap)
        assert copy.deepcopy(as_users_reach_it(wrap)) == as_users_reach_it(wrap)
    hfpatch.deactivate()
    for wrap, (data, heard) in sent.items():
        plain, heard_without = dumped(wrap)
        assert (data is None, heard) == (plain is None, heard_without), wrap.target
        assert pickler is not pickle or data == plain
        if data is not None:
            assert b"hfpatch." not in data, wrap.target
            assert loaded_name(plain) in (None, loaded_name(data)), wrap.target


@each_patch
def test_applying_it_warns_of_nothing(entry):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        list(installed_wraps(entry))
    assert here.record(entry.id).state in ("applied", "available")


@each_patch
def test_a_wrapper_calls_its_original_once_with_the_very_arguments(entry):
    """The mechanism's part. That no fix calls the user's objects more often is compared in every idiom."""

    class Untouchable:
        def __getattribute__(self, name):
            touched[name] += 1
            return object.__getattribute__(self, name)

    def passes_through(wrap):
        received = []
        wrap.site.function = functools.wraps(wrap.site.function)(lambda *args, **kwargs: received.append(args))
        for layer in wrap.site.layers:
            layer.fix = lambda call: call.proceed()
        wrap.site.add(Layer(lambda call: call.proceed()))
        given = tuple(Untouchable() for _ in range(uncached(function_of(wrap.site.replaced)).__code__.co_argcount))
        touched.clear()
        wrap.site.wrapper(*given)
        return [list(map(id, args)) for args in received] == [list(map(id, given))] and not touched

    touched = Counter()
    assert all(in_fork(functools.partial(passes_through, wrap)) for wrap in installed_wraps(entry))
