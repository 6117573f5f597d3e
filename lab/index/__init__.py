"""Compiles the matrix into hfpatch/catalog/index, one module for each library."""

from __future__ import annotations

import json
from pathlib import Path

from hfpatch.catalog.entries import ADVISORY, Entry
from hfpatch.catalog.matrix import FILE_NAME, parse_matrix
from lab.index.targets import awaits, parts_of, wrapped_by

_HEAD = '"""Generated from compat_matrix.yaml by `python -m lab docs`."""\n\n'


def files(root: Path) -> dict[Path, str]:
    """For the checkout, or a copy of it, at `root`."""
    matrix, folder = parse_matrix((root / FILE_NAME).read_bytes()), root / "hfpatch" / "catalog" / "index"
    modules = {module: name for name, library in matrix.libraries.items() for module in library.modules}
    tables = {
        "MODULES": modules,
        "COMPANIONS": {
            name: [each for each in matrix.libraries[name].companions if each in matrix.patched]
            for name in matrix.patched
        },
        "OLDEST": {name: str(version) for name, version in matrix.oldest.items()},
        "BROKEN": matrix.broken,
    }
    shapes = {name: "list[str]" if name == "COMPANIONS" else "str" for name in tables}
    lines = [f'{name}: "dict[str, {shapes[name]}]" = {json.dumps(table, indent=4)}\n' for name, table in tables.items()]
    lines.append(f'JUDGED: "list[str]" = {json.dumps(matrix.judged)}\n')
    lines.append(
        f'SILENT: "list[str]" = {json.dumps([name for name, row in matrix.libraries.items() if row.silent])}\n'
    )
    found = {folder / "__init__.py": _HEAD + "".join(lines)}
    # Beside the watcher: two more packages would be a third of what `import hfpatch` costs.
    early = dict.fromkeys(entry.module for entry in matrix.patches if entry.consumer == entry.module)
    silent = [module for row in matrix.libraries.values() if row.silent for module in row.modules]
    lists = {"WATCHED": list(modules), "AWAITED": list(early), "SILENT": silent}
    found[root / "hfpatch" / "_watched.py"] = _HEAD + "".join(
        f'{name}: "tuple[str, ...]" = {tuple(some)!r}\n' for name, some in lists.items()
    )
    for library in matrix.patched:
        rows = [
            f"    {_row(root, entry)!r},\n"
            for entry in (*matrix.patches, *matrix.advisories)
            if modules[entry.module.partition(".")[0]] == library
        ]
        found[folder / f"{library.replace('-', '_')}.py"] = f"{_HEAD}ROWS = [\n{''.join(rows)}]\n"
    patches_on: dict[str, list[str]] = {}
    for entry in sorted(matrix.patches):
        for target in wrapped_by(root, f"{entry.package}.patch"):
            patches_on.setdefault(target, []).append(entry.id)
    shared = "".join(f"    {name!r}: {ids!r},\n" for name, ids in sorted(patches_on.items()) if len(ids) > 1)
    found[folder / "shared_functions.py"] = f'{_HEAD}SHARED: "dict[str, list[str]]" = {{\n{shared}}}\n'
    return found


def write(root: Path) -> None:
    for file, text in files(root).items():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)


def _row(root: Path, entry: Entry) -> tuple[object, ...]:
    affects = tuple(tuple((name, tuple(span)) for name, span in each.items()) for each in entry.affects)
    parts = {} if entry.kind == ADVISORY else parts_of(root, f"{entry.package}.patch")
    return *entry._replace(affects=affects), awaits(root, f"{entry.package}.patch"), parts  # type: ignore[arg-type]
