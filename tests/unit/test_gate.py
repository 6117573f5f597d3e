import random

import pytest
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.catalog import gate
from hfpatch.catalog.entries import KINDS, Entry
from hfpatch.catalog.gate import Settings
from hfpatch.catalog.versions import Range

OLDEST = {"a": Version("0"), "b": Version("0")}


def entry(*combinations, kind="crash"):
    affects = tuple({name: Range.parse(text) for name, text in each.items()} for each in combinations)
    return Entry("it", "area", kind, "a", affects)


def state(bug, **versions):
    return gate.affected(bug, versions, OLDEST).state


@pytest.mark.parametrize(
    ("version", "inside"),
    [
        ("4.27.4", False),
        ("4.28.0.dev0", True),
        ("4.28.0rc1", True),
        ("4.28", True),
        ("4.29.2+cu118", True),
        ("4.29.2.post1", True),
        ("4.30.0.dev0", True),
        ("4.30.0a0+git32f93b1", True),
        ("4.30.0", False),
        ("4.30.0+cu118", False),
        ("4.30.1.dev0", False),
    ],
)
def test_a_pre_release_counts_as_affected_at_both_ends(version, inside):
    assert state(entry({"a": ">=4.28.0,<4.30.0"}), a=version) == ("waiting" if inside else "not-needed")


def test_an_unparsable_version_matters_only_where_it_decides():
    bug = entry({"a": "<2", "b": "<2"}, {"b": ">=5"})
    assert [state(bug, a="?", b=b) for b in "135"] == ["failed", "not-needed", "waiting"]


def test_the_reason_gives_what_is_required_and_what_was_found():
    reason = gate.affected(entry({"a": "<2", "b": ">=1,<3"}), {"a": "1.5", "b": None}, OLDEST).reason
    assert reason == "affects a <2 with b >=1,<3; found a 1.5, no b"


def test_final_releases_are_judged_as_pip_would():
    chance = random.Random(0)

    def release():
        return ".".join(str(chance.choice((0, 1, 2, 10))) for _ in range(chance.randint(1, 3)))

    def span():
        low, high = sorted((release(), release()), key=Version)
        both = [f">={low},<{high}"] if Version(low) < Version(high) else []
        return chance.choice([f">={low}", f"<{high}", *both])

    for _ in range(3000):
        combinations = [{name: span() for name in chance.sample("ab", chance.randint(1, 2))} for _ in range(2)]
        versions = {name: chance.choice((release(), f"{release()}+cpu", f"{release()}.post1", None)) for name in "ab"}
        expected = any(
            all(versions[name] and versions[name] in SpecifierSet(text) for name, text in each.items())
            for each in combinations
        )
        assert (state(entry(*combinations), **versions) == "waiting") == expected, (combinations, versions)
        if expected:  # and a build on the way to an affected release is affected
            builds = {name: each and f"{Version(each).base_version}.dev0" for name, each in versions.items()}
            assert state(entry(*combinations), **builds) == "waiting"


def test_any_text_as_a_version_gets_a_decision():
    chance = random.Random(0)
    texts = ["".join(chance.choices("0123.+-!_ devrcpost\n\0é", k=chance.randrange(8))) for _ in range(3000)]
    assert {state(entry({"a": "<2"}), a=text) for text in texts} == {"waiting", "not-needed", "failed"}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("enable", "disable", "expected"),
    [
        ("", "", None),
        ("kind", "", "waiting"),
        ("it", "kind", "waiting"),
        ("kind", "it", "disabled"),
        ("it", "it", "disabled"),
        ("kind", "kind", "disabled"),
    ],
)
def test_an_id_outranks_a_kind_and_off_wins_a_tie(kind, enable, disable, expected):
    settings = Settings({enable.replace("kind", kind): "x"}, {disable.replace("kind", kind): "x"})
    bug = entry({"a": "<2"}, kind=kind)
    default = "available" if kind in ("opt-in", "old-api") else "waiting"
    assert gate.decide(bug, {"a": "1"}, OLDEST, settings).state == (expected or default)
    assert gate.decide(bug, {"a": "2"}, OLDEST, settings).state == "not-needed"
