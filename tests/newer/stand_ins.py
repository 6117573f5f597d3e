"""Runs a file of tests that is written for a later release. It gets a stand-in for each name that this one lacks."""

import ast
import sys
import types


class NotInThisRelease(Exception):
    pass


class _Absent(type):
    """The class of a stand-in. It can be imported and inherited from, and raises when it is used."""

    def __call__(cls, *args, **kwargs):
        raise NotInThisRelease(cls.__name__)

    __iter__ = __call__


def absent(name):
    return _Absent(name, (), {})


class _TriesEachCase(ast.NodeTransformer):
    """In a table of test cases, `[case]` becomes `[*_tried(lambda: case)]`."""

    def visit_FunctionDef(self, node):
        node.decorator_list = [self.visit(each) for each in node.decorator_list]
        return node

    def visit_List(self, node):
        tried = [text if text.startswith("*") else f"*_tried(lambda: {text})" for text in map(ast.unparse, node.elts)]
        return ast.parse(f"[{', '.join(tried)}]", mode="eval").body


def _tried(make_case):
    try:
        return [make_case()]
    except (NotInThisRelease, TypeError):  # a class or an argument of a later release
        return []


def run_file(path, import_names, drops_cases=False):
    """With an `import` statement of its own, so that the library itself gets nothing."""
    module, tree = types.ModuleType(path.stem), ast.parse(path.read_text())
    sys.modules[path.stem] = module
    vars(module).update(__file__=str(path), __builtins__={**__builtins__, "__import__": import_names}, _tried=_tried)
    exec(compile(_TriesEachCase().visit(tree) if drops_cases else tree, str(path), "exec"), vars(module))
    return module
