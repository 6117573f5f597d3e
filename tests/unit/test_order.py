"""The order of the fixes on a function follows from their stages and ids alone."""

import random

import pytest

STAGES = {"a": "OUTERMOST", "b": "ANY", "c": "INNERMOST", "d": "ANY", "e": "OUTER"}
# The first call of `double` or of `greet` loads a patch too, before that of `total`.
PATCH = """
    from hfpatch.patching.stages import Nesting

    def apply(patch):
        patch.wrap({other!r})(lambda call: call.proceed())
        patch.wrap("accelerate.maths:Counter.total", Nesting.{stage})(lambda call: f"{{call.proceed()}}{name}")
        patch.wrap("accelerate.maths:Counter.total", Nesting.{stage})(lambda call: f"{{call.proceed()}}{name}".upper())
"""


@pytest.mark.parametrize("seed", range(8))
def test_it_depends_neither_on_the_rows_nor_on_the_imports_nor_on_the_first_call(project, seed):
    chance, row = random.Random(seed), project.entries["doubles"]
    project.entries.clear()
    for name in chance.sample(list(STAGES), len(STAGES)):
        module, other = chance.choice(
            [("accelerate", "accelerate.maths:double"), ("accelerate.late", "accelerate.late:greet")]
        )
        project.entries[name] = {**row, "id": name, "module": module}
        project.write(f"hfpatch/bugs/toy/{name}/patch.py", PATCH.format(name=name, stage=STAGES[name], other=other))
    steps = [
        "import hfpatch",
        "import accelerate; accelerate.double(1)",
        "import accelerate.late as late; late.greet()",
    ]
    script = "\n".join([*chance.sample(steps, 3), *chance.sample(steps, 3), "print(accelerate.Counter().total())"])
    assert project.run(script).stdout.strip() == "-1CCBBDDEEAA"


def test_explain_names_the_other_patches_on_a_function(project):
    shown = project.python("-m", "hfpatch", "explain", "greets").stdout
    assert "shouts on greet" in shown
    assert "doubles" not in shown


def test_a_dormant_fix_and_one_for_a_keyword_are_passed_by(project):
    project.write("accelerate/late.py", "def greet(**options): return 'helo'")
    patch = """
        def apply(patch):
            patch.wrap("accelerate.late:greet", dormant=True)(lambda call: "awake")
            patch.wrap("accelerate.late:greet", only_with="loud")(lambda call: patch.wake() or "HELLO")
    """
    project.write("hfpatch/bugs/toy/greets/patch.py", patch)
    script = "import hfpatch; from accelerate.late import greet; print(greet(), greet(soft=1), greet(loud=1), greet())"
    assert project.run(script).stdout.split() == ["helo", "helo", "HELLO", "awake"]
