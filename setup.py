"""Ships compat_matrix.yaml, which lives at the top level, inside the package."""

from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithMatrix(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:  # an editable install reads the checkout's own file
            self.copy_file("compat_matrix.yaml", str(Path(self.build_lib, "hfpatch", "compat_matrix.yaml")))


setup(cmdclass={"build_py": BuildWithMatrix})
