"""Tables of coloured cells, drawn as SVG. A file notes the data that it shows, so a test needs no matplotlib."""

from __future__ import annotations

import hashlib
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

# Text stays text, and the same data gives the same file.
SVG_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "hfpatch", "font.size": 8}
_WIDTH, _ROW, _HEADING = 10.0, 0.17, 0.8  # inches


class Panel(NamedTuple):
    title: str
    columns: list[str]
    rows: dict[str, list[str]]  # each label's cells, as keys of the legend


class Chart(NamedTuple):
    panels: list[Panel]
    legend: dict[str, tuple[str, str]]  # each key's colour and meaning

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()

    def is_shown_in(self, file: Path) -> bool:
        return file.exists() and self.digest in file.read_text()

    def draw(self, file: Path) -> None:
        import matplotlib
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch

        heights = [len(panel.rows) for panel in self.panels]
        used = {cell for panel in self.panels for cells in panel.rows.values() for cell in cells}
        with matplotlib.rc_context(SVG_STYLE):
            figure = Figure((_WIDTH, _ROW * sum(heights) + _HEADING * len(heights)), layout="constrained")
            for panel, [axes] in zip(self.panels, figure.subplots(len(heights), squeeze=False, height_ratios=heights)):
                self._draw_panel(panel, axes)
            keys = [Patch(color=colour, label=meaning) for key, (colour, meaning) in self.legend.items() if key in used]
            figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
            figure.savefig(file, metadata={"Date": None, "Creator": None, "Identifier": self.digest})

    def _draw_panel(self, panel: Panel, axes: Any) -> None:
        for row, cells in enumerate(panel.rows.values()):
            column = 0
            for key, run in groupby(cells):  # one bar for a run of cells keeps the file small
                length = len(list(run))
                axes.barh(row, length, left=column - 0.5, height=0.85, color=self.legend[key][0])
                column += length
        axes.set(xlim=(-0.5, len(panel.columns) - 0.5), ylim=(len(panel.rows) - 0.5, -0.5), frame_on=False)
        axes.set_title(panel.title, loc="left", fontsize=11, fontweight="bold")
        axes.set_xticks(range(len(panel.columns)), panel.columns, rotation=90, fontsize=6)
        axes.set_yticks(range(len(panel.rows)), panel.rows)
        axes.tick_params(bottom=False, left=False, labeltop=True, labelbottom=False)
