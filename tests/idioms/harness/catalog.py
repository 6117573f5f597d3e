"""Finds the idioms and reads what they declare, without running them: there is no torch here."""

import ast
from pathlib import Path
from typing import NamedTuple, Sequence, Union

from lab.environments.quick import BESIDE_NEW_NEIGHBOURS
from tests.idioms.harness.launch import Program
from tests.idioms.harness.stacks import MAIN, STACKS, has

FOLDER = Path(__file__).parent.parent


class Idiom(NamedTuple):
    name: str
    habit: str
    reaches: Sequence[str] = ()
    needs: Sequence[str] = ()
    ranks: int = 1
    gpus: Union[int, Sequence[int]] = 0
    also_on: Sequence[str] = ()
    may_hear: Sequence[str] = ()
    corrects: Sequence[str] = ()

    @property
    def program(self):
        return Program(self.name, f"tests.idioms.{self.name.replace('/', '.')}", ranks=self.ranks, gpus=self.gpus)

    @property
    def stacks(self):
        return self._stacks(always=(*MAIN, *self.also_on))

    @property
    def quick_stacks(self):
        """Only as many as it takes to reach its patches."""
        return self._stacks(always=()) or self.stacks[:1]

    def _stacks(self, always):
        fitting = [name for name in STACKS if all(has(name, need) for need in self.needs)]
        if not self.name.startswith("neighbours/"):
            fitting = [name for name in fitting if name not in BESIDE_NEW_NEIGHBOURS]
        chosen = {name for name in always if name in fitting or name in self.also_on}
        for patch_id in self.reaches:
            affected = [name for name in fitting if has(name, patch_id)]
            if chosen.isdisjoint(affected):
                chosen.update(affected[:1])
        return sorted(chosen, key=list(STACKS).index)


def _read(file):
    tree = ast.parse(file.read_text())
    declared = {
        node.targets[0].id.lower(): ast.literal_eval(node.value)
        for node in tree.body
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") in map(str.upper, Idiom._fields[2:])
    }
    return Idiom(f"{file.parent.name}/{file.stem}", ast.get_docstring(tree) or "", **declared)


IDIOMS = [_read(file) for file in sorted(FOLDER.glob("*/[!_]*.py")) if file.parent.name != "harness"]
