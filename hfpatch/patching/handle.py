"""The handle that a patch's `apply()` gets. It only records changes: the registry installs them."""

from __future__ import annotations

import itertools
from contextvars import ContextVar
from inspect import Parameter
from typing import TYPE_CHECKING, Any, Callable, Mapping, Protocol, Sequence

from packaging.version import Version

from hfpatch.patching.call import Call
from hfpatch.patching.changes import Awaited, Change, Replacement, Wrap, added_module
from hfpatch.patching.sites import Fix, Layer, Order
from hfpatch.patching.stages import Nesting, Stage
from hfpatch.patching.subclasses import LateWrap, Override

__all__ = ["Call", "NotNeeded", "Patch"]

# While a patch looks at a library, it must see that as it is, without the old names that another patch serves.
is_planning: ContextVar[bool] = ContextVar("hfpatch_is_planning", default=False)


class NotNeeded(Exception):
    """The library is in range, but is not built as the affected releases are."""


if TYPE_CHECKING:

    class Reporter(Protocol):
        patch_id: str

        def fired(self) -> None: ...
        def acted(self) -> None: ...
        def met(self) -> None: ...
        def opted_in(self) -> bool: ...
        def written_for(self, library: str) -> str: ...
        def removed_names(self, module: str) -> Mapping[str, str]: ...
        def notify(self, message: str) -> None: ...
        def warn_once(self, message: str) -> None: ...

    class Undoable(Protocol):
        def undo(self) -> None: ...


def _outside_graphs(tell: Callable[..., None]) -> Callable[..., None]:
    """torch.compile runs it once, as it traces. It cannot trace a notice, and would compile anew for each count."""

    def run(*message: str) -> None:
        tell(*message)

    vars(run)["_dynamo_marked_constant"] = True
    return run


class Patch:
    def __init__(self, reporter: Reporter, placeholders: Sequence[Change] = ()) -> None:
        self._reporter, self.id, self._numbers = reporter, reporter.patch_id, itertools.count()
        self._held = {each.target: each.site.function for each in placeholders if isinstance(each, Wrap)}
        self.changes: list[Change] = []
        self.overrides: list[Undoable] = []  # what it changes later, as it meets the objects
        self.checked_structure = False
        self.fired = _outside_graphs(reporter.fired)  # counts a changed outcome, and announces a corrected result
        self.acted = _outside_graphs(reporter.acted)  # only counts: it cannot be known that a result changed
        self.met = _outside_graphs(reporter.met)  # the run may have met the bug: says once how to opt in
        self.notify = _outside_graphs(reporter.notify)  # once, unless the user has asked for quiet
        self.warn_once = _outside_graphs(reporter.warn_once)

    def _order(self, stage: Stage) -> Order:
        return stage, self.id, next(self._numbers)

    def wrap(
        self,
        target: str,
        stage: Stage = Nesting.ANY,
        adds: Sequence[Parameter] = (),
        lenient: bool = False,
        only_with: str = "",
        dormant: bool = False,
    ) -> Callable[[Any], Any]:
        """Send calls of `module:function` or `module:Class.method` to `fix(call)`.

        Name the module and the class that define it. `adds` are parameters that the fix brings: they show in the
        signature, and never reach the original. A `lenient` wrapper takes any arguments, and its signature stays.
        A call whose `**kwargs` lack the keyword `only_with` does not reach the fix, nor does any call reach a
        `dormant` one before `wake()`.
        """

        def record(fix: Any) -> Any:
            layer = Layer(fix, self._order(stage), adds, lenient)
            layer.only_with, layer.is_dormant = only_with, dormant
            self.changes.append(Wrap(target, layer))
            return fix

        return record

    def wake(self) -> None:
        """From now on the dormant fixes may have something to do."""
        for change in self.changes:
            if isinstance(change, Wrap) and change.layer.is_dormant and hasattr(change, "site"):
                change.site.wake(change.layer)

    def wrap_when_imported(self, target: str, stage: Stage = Nesting.ANY) -> Callable[[Any], Any]:
        """For a target that may come later, or never. `apply()` runs again when it has come."""
        if Change(target, None).finds_target():
            return self.wrap(target, stage)
        self.changes.append(Awaited(target, None))
        self._order(stage)  # so that the numbers of the others stay when it comes
        return lambda fix: fix

    def wrap_override(
        self, base: type, name: str, fix: Fix, stage: Stage = Nesting.INNER, lenient: bool = False
    ) -> Override:
        """For a method that subclasses replace. `attach(instance)` sends that object's own version to `fix(call)`."""
        override = Override(base, name, fix, self._order(stage), lenient)
        self.overrides.append(override)
        return override

    def wrap_later(self, fix: Fix, lenient: bool = False) -> LateWrap:
        """For a method that is not known yet. `put_on(cls, name)` sends its calls to `fix(call)` from then on."""
        wrap = LateWrap(fix, self._order(Nesting.INNER), lenient)
        self.overrides.append(wrap)
        return wrap

    def add(self, target: str, value: Any, only_for: str = "", can_wait: bool = False) -> None:
        """Supply what the installed version lacks: `module:name`, `module:Class.name`, or a module with these globals.

        With `only_for`, only the imports of that package or module see it, so that other code which looks for the name
        is not fooled. The row must then have a `consumer`. A name that nobody misses until one of the
        patch's wrappers has run `can_wait`, and so can the patch.
        """
        if only_for:
            self._lend(target, value, only_for, instead=False)
        else:
            self.changes += [Change(target, value)] if ":" in target else added_module(target, value)

    def replace(self, target: str, value: Any, only_for: str = "") -> None:
        """Give a name another value for the one module that reads it: a constant, a table or an imported function."""
        if only_for:
            self._lend(target, value, only_for, instead=True)
        else:
            self.changes.append(Replacement(target, value))

    def _lend(self, target: str, value: Any, borrower: str, instead: bool) -> None:
        from hfpatch.patching.loans import Loan

        self.changes.append(Loan(target, value, borrower, instead, self.fired))

    def function(self, target: str) -> Any:
        """What `wrap` would wrap. A patch is loaded late, and other code may have put its own wrapper on top since."""
        return self._held[target] if target in self._held else Change(target, None).existing()

    def only_if(self, condition: bool, otherwise: str) -> None:
        """Give up unless the library still looks affected. A range with no upper end must call this."""
        self.checked_structure = True
        if not condition:
            raise NotNeeded(otherwise)

    @property
    def opted_in(self) -> bool:
        """Whether the user has enabled this patch by name, or all opt-ins. Then it may act where it is not certain."""
        return self._reporter.opted_in()

    def written_for(self, library: str) -> str:
        """The release that the user has named, "0" for code of any age, or "" if they have said nothing."""
        return self._reporter.written_for(library)

    def written_before(self, library: str, release: str) -> bool:
        """Whether the user has said that their code is older than this release."""
        written_for = self._reporter.written_for(library)
        return bool(written_for) and Version(written_for) < Version(release)

    def removed_names(self, module: str) -> Mapping[str, str]:
        """For an old API: those that the module has lost since the code was written, each with its home or ""."""
        return self._reporter.removed_names(module)
