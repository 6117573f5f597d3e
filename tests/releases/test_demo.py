import re

import pytest

from lab import demo
from lab.cache import CHECKOUT


@pytest.mark.slow
def test_the_demo_shows_every_example_fixed(capsys):
    assert set(demo.EXAMPLES) == {file.name for file in (CHECKOUT / "examples").glob("*.py")}
    assert demo.main([]) == 0
    table = capsys.readouterr().out
    assert re.search(r"without hfpatch +NotImplementedError: Cannot copy out of meta tensor", table)
    assert re.search(r"with hfpatch +updates at batches 4 8 12", table)
    assert re.search(r"with hfpatch +counts ([\d,]+) bytes of \1\n", table)
