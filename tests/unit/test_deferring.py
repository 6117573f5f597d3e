"""A job reads the index alone, and imports a patch at the first call of what it wraps."""

import pytest

from tests.unit.conftest import LIBRARY

LOADED = "def loaded(): return sorted(name.split('.')[3] for name in sys.modules if name.endswith('.patch'))"


def test_a_patch_is_imported_at_its_first_call_and_no_yaml_or_prose_ever(project):
    (project.root / "compat_matrix.yaml").unlink()
    (project.root / "hfpatch/bugs/toy/counts/README.md").unlink()
    project.run(f"""
        import hfpatch, accelerate.late, sys
        {LOADED}
        assert loaded() == []
        assert (accelerate.Counter().total(), loaded()) == (1, ["counts"])
        assert "yaml" not in sys.modules
    """)


def test_a_wrapper_that_came_in_between_stays_on_top(project):
    project.run("""
        import hfpatch, accelerate
        old = accelerate.Counter.total
        accelerate.Counter.total = lambda self: old(self) - 10
        assert accelerate.Counter().total() == -9
    """)


def test_a_structural_check_sees_the_function_from_before_that_wrapper(project):
    project.write(
        "hfpatch/bugs/toy/doubles/patch.py",
        """
        def apply(patch):
            patch.only_if(patch.function("accelerate.maths:double").__name__ == "double", "it has been rewritten")
            patch.wrap("accelerate.maths:double")(lambda call: 4)
        """,
    )
    project.run("""
        import hfpatch, accelerate.maths
        old = accelerate.maths.double
        accelerate.maths.double = lambda *args: old(*args) * 10
        assert (accelerate.maths.double(2), states()["doubles"]) == (40, "applied")
    """)


BROKEN = """
def apply(patch):
    patch.wrap("accelerate.maths:Counter.total")(lambda call: 1)
    raise KeyError("renamed")
"""


def test_a_patch_that_fails_at_its_first_call_warns_and_lets_the_call_through(project):
    project.write("hfpatch/bugs/toy/counts/patch.py", BROKEN)
    script = """
        import accelerate
        original = accelerate.Counter.total
        import hfpatch
        assert accelerate.Counter().total() == -1
        assert (accelerate.Counter.total, states()["counts"]) == (original, "failed")
    """
    assert project.run(script).stderr.count("cannot apply counts: KeyError") == 1
    assert "cannot apply counts" in project.run("import hfpatch, accelerate", code=1, HFPATCH_STRICT="1").stderr


def test_a_patch_may_call_its_own_target_while_it_loads(project):
    project.write(
        "hfpatch/bugs/toy/doubles/patch.py",
        """
        def apply(patch):
            from accelerate import double
            error = double(0)
            patch.wrap("accelerate.maths:double")(lambda call: call.proceed() - error)
        """,
    )
    project.run("import hfpatch, accelerate; assert accelerate.double(2) == accelerate.double(2) == 4")


def test_a_new_library_is_one_row_and_its_index_is_read_only_with_it(project):
    project.write("sk/__init__.py", "__version__ = '1.0'\ndef fit(): return 'bad'")
    project.libraries["scikit-kit"] = {"modules": ["sk"]}
    project.entries["fits"] = {
        **project.entries["counts"],
        "id": "fits",
        "module": "sk",
        "affects": [{"scikit-kit": "<2"}],
    }
    project.write("hfpatch/bugs/toy/fits/patch.py", "apply = lambda patch: patch.wrap('sk:fit')(lambda call: 'good')")
    result = project.run("""
        import hfpatch, accelerate, sys
        assert "hfpatch.catalog.index.scikit_kit" not in sys.modules
        import sk
        assert (sk.fit(), states()["fits"]) == ("good", "applied")
    """)
    assert result.stderr.count("\n") == 1
    assert "scikit-kit 1.0 gets 1 patch " in project.run("import hfpatch, sk").stderr


@pytest.mark.parametrize(
    ("span", "installed", "state"),
    [("absent", None, "applied"), ("absent", "3", "not-needed"), (">=3", "3", "applied"), (">=3", None, "not-needed")],
)
def test_a_range_may_name_any_distribution_and_an_absent_one(project, span, installed, state):
    project.entries["counts"]["affects"] = [{"accelerate": "<0.18.0", "some-neighbour": span}]
    project.write_matrix()
    if installed:
        project.write(f"some_neighbour-{installed}.dist-info/METADATA", f"Name: some-neighbour\nVersion: {installed}\n")
    project.run(f"import hfpatch, accelerate; assert states()['counts'] == {state!r}")


def test_a_patch_whose_own_import_wakes_the_registry_is_applied(project):
    project.write("transformers/__init__.py", "__version__ = '4.30.0'")
    project.write("accelerate/maths.py", LIBRARY["accelerate/maths.py"] + "\n        from transformers import triple")
    project.entries["doubles"]["consumer"] = "accelerate"
    patch = """
        import transformers

        def apply(patch):
            patch.add("transformers:triple", 3, only_for="accelerate")
    """
    project.write("hfpatch/bugs/toy/doubles/patch.py", patch)
    project.run("""
        import hfpatch, accelerate, transformers
        assert (states()["doubles"], accelerate.maths.triple, hasattr(transformers, "triple")) == ("applied", 3, False)
    """)
