"""`--newest NAME`: today's release of a package and of what it needs, in place of the project's pins of them."""

from __future__ import annotations

from typing import Sequence

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from hfpatch.project.locking import survey, uv
from hfpatch.project.locking.uv import Answer, Request, Uv
from hfpatch.project.locking.wanted import Wanted, line
from hfpatch.project.model import Pin

# Each release of these is built for one release of torch.
_WITH_TORCH = ("torchvision", "torchaudio", "torchcodec", "xformers")
_PARTS_OF_TORCH = ("nvidia-", "triton")


class Newest:
    def __init__(self, resolver: Uv, wanted: Wanted, names: Sequence[str]) -> None:
        self._resolver, self._wanted, self.asked = resolver, wanted, list(names)
        has_torch = "torch" in names
        beside = [pin.name for pin in wanted.pins if has_torch and pin.name in _WITH_TORCH and not pin.constraint]
        self._names = tuple(dict.fromkeys([*names, *beside]))
        with_extras = [pin for pin in wanted.pins if pin.name in self._names and pin.extras]
        self._extras = [Pin(pin.name, SpecifierSet(), pin.where, extras=pin.extras) for pin in with_extras]
        for pin in list(wanted.pins):
            is_a_part = has_torch and pin.name.startswith(_PARTS_OF_TORCH) and pin.name != "nvidia-ml-py"
            if pin.name in self._names or is_a_part:
                wanted.drop(pin.name)

    def alone(self, python: str) -> Answer:
        if not self._names:
            return Answer({})
        return self._resolver.resolve(Request(python, uv.today(), (*self._names, *map(line, self._extras))))

    def displaced(self, python: str) -> list[Pin]:
        """The project's pins that are too old for them."""
        today = self.alone(python).packages

        def fit(pins: Sequence[Pin]) -> bool:
            request = Request(
                python, uv.today(), self._pins(python), tuple(line(it._replace(extras=frozenset())) for it in pins)
            )
            return not self._resolver.resolve(request).refusal

        shared = [pin for pin in self._wanted.on(python) if pin.name in today and pin.specifier and not pin.location]
        return list(survey.misfits(shared, fit))

    def within(self, request: Request) -> Request:
        today = self.alone(request.python)
        if today.refusal:
            return request._replace(requirements=(*request.requirements, *self._names), of_today=self._names)
        displaced = set(map(line, self.displaced(request.python)))
        return request._replace(
            requirements=(
                *(each for each in request.requirements if each not in displaced),
                *self._pins(request.python),
            ),
            constraints=tuple(each for each in request.constraints if each not in displaced),
            of_today=(*request.of_today, *today.packages),
        )

    def notes(self, python: str, pythons: Sequence[str]) -> list[str]:
        notes = [f"{pin} of {pin.where} is too old for that, and is overruled." for pin in self.displaced(python)]
        for name in self.asked:
            by_python = {each: found.version for each in pythons if (found := self.alone(each).packages.get(name))}
            best = max(by_python, key=lambda each: Version(by_python[each]), default=python)
            if by_python.get(best) != by_python.get(python):
                notes.append(
                    f"There is a newer {name}, {by_python[best]}, but not for this Python: try --python {best}"
                )
        return notes

    def _pins(self, python: str) -> tuple[str, ...]:
        today = self.alone(python).packages
        return (*(f"{name}=={today[name].version}" for name in self._names if name in today), *map(line, self._extras))
