"""For a patch that has to meet each module of a package. The import hook calls those in `_watcher.visitors`."""

from types import ModuleType


class Visitor:
    package = ""

    def stands_in_for(self, name: str) -> bool:
        """Whether a module that does not exist is to be imported as an empty one."""
        return False

    def before(self, module: ModuleType) -> None:
        pass

    def after(self, module: ModuleType) -> None:
        pass
