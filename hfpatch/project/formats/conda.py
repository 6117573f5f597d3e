"""conda's environment.yml."""

from __future__ import annotations

import yaml

from hfpatch.project.formats import lines
from hfpatch.project.model import Reading
from hfpatch.project.user_text import InputError, excerpt


def read(text: str, file: str, reading: Reading, include: lines.Include) -> None:
    try:
        # Nodes know their lines, and nothing is constructed. The C parser would crash on deep nesting.
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(f"{file}:{mark.line + 1}" if mark else file, f"not valid YAML: {excerpt(problem)}") from None
    except RecursionError:
        raise InputError(file, "not valid YAML: it is nested too deeply") from None

    from_conda, from_pip = Reading(), Reading()
    for item in _items(root, "dependencies", file):
        if isinstance(item, yaml.ScalarNode):
            from_conda.add(lines.conda_spec(item.value, f"{file}:{item.start_mark.line + 1}"))
            continue
        for each in _items(item, "pip", file):
            if not isinstance(each, yaml.ScalarNode):
                raise InputError(f"{file}:{each.start_mark.line + 1}", "this is not a requirement")
            lines.read(each.value, file, from_pip, include, first_line=each.start_mark.line + 1)
    # pip runs second, and replaces what does not suit it.
    replaced = {each.name for each in from_pip.pins if each.specifier or each.source}
    reading.pins += [each for each in from_conda.pins if each.name not in replaced] + from_pip.pins
    reading.pythons += from_conda.pythons
    reading.unnamed += from_pip.unnamed
    reading.index_options += from_pip.index_options
    reading.notes += from_pip.notes


def _items(node: yaml.Node | None, key: str, file: str) -> list[yaml.Node]:
    for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if str(name.value).lower() == key if isinstance(name, yaml.ScalarNode) else False:
            if isinstance(value, yaml.SequenceNode):
                return list(dict.fromkeys(value.value))  # an alias may repeat a long list many times
            if not value.value:
                return []
    raise InputError(f"{file}:{node.start_mark.line + 1}" if node else file, f"a list named {key!r} is expected here")
