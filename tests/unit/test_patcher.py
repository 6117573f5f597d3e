import functools
import gc
import inspect
import random
import sys
import weakref
from types import ModuleType

import pytest

from hfpatch.patching.changes import Batch, Change, Wrap
from hfpatch.patching.overrides import displacement
from hfpatch.patching.sites import Layer
from hfpatch.patching.subclasses import Override

SOURCE = """
def function(x=0): return []

class Base:
    def method(self): return []
    @staticmethod
    def static(): return []
    @classmethod
    def bound(cls): return []
    @property
    def value(self): return []

class Child(Base):
    class Inner:
        def method(self): return []
"""


@pytest.fixture
def toy(monkeypatch):
    for name in ("toy_user", "toy"):
        monkeypatch.setitem(sys.modules, name, ModuleType(name))
    exec(SOURCE, vars(sys.modules["toy"]))
    return sys.modules["toy"]


def tagging(target, tag, **options):
    return Wrap(target, Layer(lambda call: [*call.proceed(), tag], **options))


def install(*changes):
    with Batch() as batch:
        batch.install(changes)


def remove(*changes):
    with Batch() as batch:
        batch.remove(changes)


def test_a_method_of_a_nested_class(toy):
    install(layer := tagging("toy:Child.Inner.method", "a"))
    assert toy.Child.Inner().method() == ["a"]
    remove(layer)


@pytest.mark.parametrize("name", ["method", "static", "bound", "value"])
def test_each_kind_of_attribute_is_wrapped_and_restored(toy, name):
    def result():
        found = getattr(toy.Child(), name)
        return found if name == "value" else found()

    original = vars(toy.Base)[name]
    lower, upper = tagging(f"toy:Base.{name}", 1), tagging(f"toy:Base.{name}", 2)
    install(lower, upper)
    assert result() == [1, 2]
    remove(lower)
    assert result() == [2]
    remove(upper)
    assert vars(toy.Base)[name] is original


@pytest.mark.parametrize("target", ["toy:gone", "toy:Gone.method", "toy:Child.method", "toy:Base", "unimported:x"])
def test_a_wrong_target_rolls_back_the_whole_patch(toy, target):
    user = sys.modules["toy_user"]
    user.copy = original = toy.function
    with pytest.raises((LookupError, AttributeError, TypeError)):
        install(tagging("toy:function", 1), Change("toy:added", 1), tagging(target, 2))
    assert toy.function is user.copy is original
    assert not hasattr(toy, "added")


def test_a_name_is_added_only_where_it_is_missing(toy):
    added = Change("toy:Child.extra", 5)
    install(added)
    assert toy.Child.extra == 5
    with pytest.raises(LookupError, match="exists already"):
        install(Change("toy:Child.extra", 6))
    remove(added)
    assert not hasattr(toy.Child, "extra")


def test_an_added_parameter_leaves_with_its_layer(toy):
    extra = inspect.Parameter("y", inspect.Parameter.KEYWORD_ONLY, default=None)
    layers = [tagging("toy:function", 1, adds=[extra]), tagging("toy:function", 2), tagging("toy:function", 3)]
    install(*layers)
    assert str(inspect.signature(toy.function)) == "(x=0, *, y=None)"
    remove(layers[0])
    assert str(inspect.signature(toy.function)) == "(x=0)"
    remove(*layers[1:])


@pytest.mark.parametrize("foreign_wrappers", [False, True])
def test_any_order_of_applying_and_undoing(toy, foreign_wrappers):
    user, original = sys.modules["toy_user"], toy.function
    for seed in range(100):
        chance = random.Random(seed)
        toy.function = user.early = original
        layers, expected = {}, []
        for step in range(chance.randrange(25)):
            tag = chance.randrange(5)
            if foreign_wrappers and chance.random() < 0.2:
                inner = toy.function
                toy.function = functools.wraps(inner)(lambda inner=inner, step=step: [*inner(), f"other {step}"])
                expected.append(f"other {step}")
            elif tag in layers:
                remove(layers.pop(tag))
                expected.remove(tag)
            else:
                layers[tag] = tagging("toy:function", tag)
                install(layers[tag])
                expected.append(tag)
            assert toy.function() == expected, seed
            assert not any(map(displacement, layers.values())), seed
            assert foreign_wrappers or user.early is toy.function, seed
            user.late = toy.function
        remove(*chance.sample(list(layers.values()), len(layers)))
        assert toy.function() == [tag for tag in expected if isinstance(tag, str)], seed
        assert foreign_wrappers or toy.function is user.early is getattr(user, "late", original) is original, seed


SHAPES = """
def shaped(first, /, second=2, *rest, third=3, **options): return first, second, rest, third, options
"""


def test_arguments_come_by_name_and_can_be_changed(toy):
    exec(SHAPES, vars(toy))
    seen = []

    def fix(call):
        seen.append((call.first, call.second, call.rest, call.third, call.options, call.get("other"), "x" in call))
        return call.without("x").proceed(second=20, rest=[5], third=30, new=1)

    install(layer := Wrap("toy:shaped", Layer(fix)))
    assert toy.shaped(1, x=9) == toy.shaped(1, 7, 8, third=4) == (1, 20, (5,), 30, {"new": 1})
    assert seen == [(1, 2, (), 3, {"x": 9}, None, True), (1, 7, (8,), 4, {}, None, False)]
    assert inspect.getfullargspec(toy.shaped) == inspect.getfullargspec(toy.shaped.__wrapped__)
    remove(layer)


def test_a_wrong_call_fails_with_the_same_words(toy):
    def message():
        with pytest.raises(TypeError) as raised:
            toy.Base().method(1)
        return str(raised.value)

    before = message()
    install(layer := tagging("toy:Base.method", "a"))
    assert message() == before
    remove(layer)


def test_names_survive_somebody_elses_nameless_wrapper(project):
    project.write(
        "hfpatch/bugs/toy/doubles/patch.py",
        "apply = lambda patch: patch.wrap('accelerate.maths:double')(lambda call: call.proceed(x=call.x + 1))",
    )
    project.write_matrix()
    project.run("""
        from accelerate import maths
        old = maths.double
        maths.double = lambda *args, **kwargs: old(*args, **kwargs)
        import hfpatch
        assert maths.double(2) == maths.double(x=2) == 7
    """)


def test_an_override_is_wrapped_once_is_not_kept_alive_and_is_given_back(toy):
    def subclass():
        class Own(toy.Base):
            def method(this):
                return ["own", *super().method()]

        return Own

    hook = Override(toy.Base, "method", lambda call: [*call.proceed(), type(call.self).__name__], 0, False)
    own = subclass()
    original = own.method
    assert all(hook.attach(each) for each in (own(), own(), toy.Base()))
    assert (own().method(), toy.Base().method()) == (["own", "Own"], ["Base"])
    passing = subclass()
    hook.attach(passing())
    alive = weakref.ref(passing)
    del passing
    gc.collect()
    assert alive() is None
    hook.undo()
    assert (own.method, hook.attach(own())) == (original, False)


def test_a_copy_of_a_class_method_keeps_its_first_argument(toy):
    """As the auto classes of transformers have them."""
    exec("class Auto:\n    @classmethod\n    def load(cls, path): return path", vars(toy))
    copied = functools.update_wrapper(type(toy.function)(toy.Auto.load.__code__, vars(toy)), toy.Auto.load)
    toy.Child.load = classmethod(copied)
    Wrap("toy:Child.load", Layer(lambda call: (call.cls, call.path))).install()
    assert toy.Child.load("folder") == (toy.Child, "folder")


def test_a_cached_function_keeps_its_parameters_and_its_cache(toy):
    toy.function = functools.lru_cache(toy.function)
    with Batch() as batch:
        batch.install([tagging("toy:function", "patched")])
    assert [toy.function(), toy.function()] == [["patched"]] * 2
    assert toy.function.__code__.co_varnames == ("x",) and toy.function.cache_info().hits == 1
    toy.function.cache_clear()
    assert toy.function.cache_info().currsize == 0
