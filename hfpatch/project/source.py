"""What one Python file or notebook imports, names and calls. It is parsed, and never run."""

from __future__ import annotations

import ast
import os
import re
import warnings
from typing import Iterable, NamedTuple

from hfpatch.project import notebook

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# How sure it is that a line runs.
SURE, LIKELY, CONDITIONAL, UNUSED = range(4)
IMPORT, NAME, CALL, KEYWORD, ATTRIBUTE = "import", "name", "call", "keyword", "attribute"
TOP, MAIN = "", "__main__"

_ASKS_THE_STACK = re.compile(r"version|hasattr|available|signature|TYPE_CHECKING|suppress|find_spec", re.IGNORECASE)
_CATCHES = re.compile(r"'(Import|ModuleNotFound|Attribute|Type)Error'|'(Base)?Exception'")
_STARTERS = ("Fire", "run", "spawn", "launch", "notebook_launcher")  # they call their first argument
_LEAVES = (ast.Constant, ast.expr_context, ast.operator, ast.cmpop, ast.boolop, ast.unaryop)
_BRANCHES = [
    it for it in vars(ast).values() if isinstance(it, type) and ast.AST in it.__mro__ and not issubclass(it, _LEAVES)
]


class Step(NamedTuple):
    kind: str
    name: str  # dotted, from what was imported: `numpy.float_`, `.utils.load`, `transformers.Trainer(tokenizer=)`
    level: int  # once its function has been called
    is_imported: bool = True  # or else it begins with a name of this file


class Source(NamedTuple):
    scopes: dict[str, dict[Step, int]]  # TOP, MAIN, `function` or `Class.method`, with the first line of each step
    origins: dict[str, str]  # of the imported names
    stars: list[str]  # `from these import *`
    bases: dict[str, list[Step]]  # by class
    paths: list[tuple[str, bool]]  # put on sys.path, and whether in front. One that cannot be worked out is empty


def parse(source: str | bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of the project's own escape sequences
        return ast.parse(source)


def read(data: bytes, file: str) -> Source:
    """Code that asks what is installed, or catches the error, is left out. A notebook's lines are its cells."""
    scan = _Scan(file)
    if file.endswith(".ipynb"):
        for number, cell in notebook.cells(data):
            scan.walk(parse(notebook.python_of(cell)), number)
    else:
        scan.walk(parse(data))
    return scan.result()


class _Scan:
    def __init__(self, file: str) -> None:
        self._source = Source({TOP: {}}, {}, [], {}, [])
        self._values: dict[str, ast.AST] = {"__file__": ast.Constant(os.path.abspath(file))}
        self._waiting: list[tuple[ast.AST, str, int]] = []
        self._methods: dict[ast.AST, str] = {}
        self._cell = 0

    def walk(self, tree: ast.Module, cell: int = 0) -> None:
        self._cell = cell
        self._push(tree.body, TOP, SURE)
        waiting = self._waiting
        visits = {kind: getattr(self, f"_{kind.__name__}", None) for kind in _BRANCHES}
        while waiting:
            node, scope, level = waiting.pop()
            visit = visits.get(type(node))
            if not visit or visit(node, scope, level):
                for value in reversed(node.__dict__.values()):  # twice as fast as ast.iter_child_nodes
                    if type(value) is list:
                        waiting += [(each, scope, level) for each in reversed(value) if type(each) in visits]
                    elif type(value) in visits:
                        waiting.append((value, scope, level))

    def result(self) -> Source:
        source = self._source

        def resolved(step: Step) -> Step | None:
            if step.is_imported:
                return step
            root = re.split(r"[.(]", step.name)[0]
            if root in source.scopes or root in source.bases:
                return step
            if root in source.origins:
                return Step(step.kind, source.origins[root] + step.name[len(root) :], step.level)
            return step if source.stars else None

        for scope, steps in source.scopes.items():
            source.scopes[scope] = {found: line for step, line in steps.items() if (found := resolved(step))}
        for cls, bases in source.bases.items():
            source.bases[cls] = list(filter(None, map(resolved, bases)))
        return source

    def _push(self, nodes: Iterable[ast.AST | None], scope: str, level: int) -> None:
        placed = []
        for node in filter(None, nodes):
            placed.append((node, scope, level))
            if isinstance(node, ast.If) and isinstance(node.body[-1], (ast.Return, ast.Continue, ast.Break)):
                level = CONDITIONAL if _asks_the_stack(node.test) else max(level, LIKELY)
        self._waiting += reversed(placed)

    def _note(self, step: Step, node: ast.AST, scope: str) -> None:
        self._source.scopes.setdefault(scope, {}).setdefault(step, self._cell or getattr(node, "lineno", 1))

    def _Import(self, node: ast.Import, scope: str, level: int) -> None:
        for each in node.names:
            self._note(Step(IMPORT, each.name, level), node, scope)
            top = each.name.partition(".")[0]
            self._source.origins[each.asname or top] = each.name if each.asname else top

    def _ImportFrom(self, node: ast.ImportFrom, scope: str, level: int) -> None:
        module = "." * node.level + (f"{node.module}." if node.module else "")
        for each in node.names:
            self._note(Step(IMPORT, module + each.name, level), node, scope)
            if each.name == "*":
                self._source.stars.append(module)
            else:
                self._source.origins[each.asname or each.name] = module + each.name

    def _FunctionDef(self, node: ast.FunctionDef, scope: str, level: int) -> None:
        name = self._methods.get(node, node.name)
        self._source.scopes.setdefault(name, {})
        if any(_dotted(getattr(each, "func", each)).endswith(".command") for each in node.decorator_list):
            self._note(Step(NAME, name, level, False), node, scope)
        self._push(node.body, name, SURE)
        self._push([*node.decorator_list, *node.args.defaults, *node.args.kw_defaults], scope, level)

    _AsyncFunctionDef = _FunctionDef

    def _ClassDef(self, node: ast.ClassDef, scope: str, level: int) -> None:
        bases = [_dotted(each) for each in node.bases]
        self._source.bases[node.name] = [Step(NAME, each, SURE, False) for each in bases if each]
        methods = [each for each in node.body if isinstance(each, (ast.FunctionDef, ast.AsyncFunctionDef))]
        self._methods.update((each, f"{node.name}.{each.name}") for each in methods)
        # It is written for generate(), and has only PreTrainedModel to get that from.
        generates = any(each.name == "prepare_inputs_for_generation" for each in methods)
        if generates and bases and all(each.endswith("PreTrainedModel") for each in bases):
            self._note(Step(NAME, "transformers.PreTrainedModel.generate", max(level, LIKELY)), node, scope)
        self._push([*node.decorator_list, *node.bases, *node.body], scope, level)

    def _If(self, node: ast.If, scope: str, level: int) -> None:
        test = node.test
        if isinstance(test, ast.Compare) and "__name__" in map(_dotted, (test.left, *test.comparators)):
            self._push(node.body, MAIN if isinstance(test.ops[0], ast.Eq) else scope, level)
        elif not _asks_the_stack(test):
            self._push([*node.body, *node.orelse], scope, CONDITIONAL)
            self._push([test], scope, level)

    def _IfExp(self, node: ast.IfExp, scope: str, level: int) -> None:
        if not _asks_the_stack(node.test):
            self._push([node.body, node.orelse], scope, CONDITIONAL)
            self._push([node.test], scope, level)

    def _BoolOp(self, node: ast.BoolOp, scope: str, level: int) -> None:
        self._push([] if _asks_the_stack(node.values[0]) else node.values[1:], scope, CONDITIONAL)
        self._push(node.values[:1], scope, level)

    def _Lambda(self, node: ast.AST, scope: str, level: int) -> None:
        self._push(ast.iter_child_nodes(node), scope, CONDITIONAL)

    _match_case = _Lambda

    def _Try(self, node: ast.Try, scope: str, level: int) -> None:
        catching = [each for each in node.handlers if not each.type or _CATCHES.search(ast.dump(each.type))]
        if all(isinstance(each.body[-1], ast.Raise) or _exits(each.body[-1]) for each in catching):
            self._push([*node.body, *node.orelse, *node.finalbody], scope, level)
        elif not any(isinstance(each, (ast.Import, ast.ImportFrom)) for each in node.body):
            # Around a whole job, as in `try: main()`, it only reports the error.
            calls = [each for each in node.body if isinstance(each, ast.Expr)]
            own = [each for each in calls if isinstance(getattr(each.value, "func", None), ast.Name)]
            self._push(node.body if len(node.body) > 3 else own, scope, max(level, LIKELY))

    def _With(self, node: ast.With, scope: str, level: int) -> None:
        if not _dotted(getattr(node.items[0].context_expr, "func", node)).endswith("suppress"):
            self._push([*node.items, *node.body], scope, level)

    def _Assign(self, node: ast.Assign, scope: str, level: int) -> bool:
        self._values.update((each.id, node.value) for each in node.targets if isinstance(each, ast.Name))
        if _dotted(getattr(node.targets[0], "value", node)) == "sys.path" or _dotted(node.targets[0]) == "sys.path":
            self._extend_path(node.value, in_front=True)
        return True

    def _AugAssign(self, node: ast.AugAssign, scope: str, level: int) -> bool:
        if _dotted(node.target) == "sys.path":
            self._extend_path(node.value, in_front=False)
        return True

    def _Name(self, node: ast.Name, scope: str, level: int) -> None:
        if isinstance(node.ctx, ast.Load):
            self._note(Step(NAME, node.id, level, False), node, scope)

    def _Attribute(self, node: ast.Attribute, scope: str, level: int) -> bool:
        if isinstance(node.ctx, ast.Load):
            self._note(Step(ATTRIBUTE, f".{node.attr}", max(level, LIKELY)), node, scope)
            if dotted := _dotted(node):
                self._note(Step(NAME, dotted, level, False), node, scope)
        return True

    def _Call(self, node: ast.Call, scope: str, level: int) -> bool:
        called = _dotted(node.func)
        if called:
            self._note(Step(CALL, called, level, False), node, scope)
            for each in node.keywords:
                self._note(Step(KEYWORD, f"{called}({each.arg}=)", level, False), node, scope)
        keywords = {each.arg for each in node.keywords}
        is_a_layer = _dotted(getattr(node.func, "value", node.func)) in ("layer", "layers", "decoder_layer")
        if (
            is_a_layer
            and "." not in scope
            and keywords & {"attention_mask", "position_embeddings", None} == {"attention_mask"}
        ):
            is_llama = any(each.startswith("transformers.LlamaFor") for each in self._source.origins.values())
            level_here = level if is_llama else max(level, LIKELY)  # other models may still take such a call
            last = "position_ids" if "position_ids" in keywords else "attention_mask"
            self._note(Step(KEYWORD, f"transformers.layer({last}=)", level_here), node, scope)
        if called and node.args:
            first = node.args[0]
            if called.rpartition(".")[2] in _STARTERS and _dotted(first):
                self._note(Step(CALL, _dotted(first), level, False), node, scope)
            elif re.fullmatch(r"(os\.)?sys\.path\.(append|insert|extend)|site\.addsitedir", called):
                self._extend_path(node.args[-1], in_front=called.endswith("insert"))
            elif called.endswith(("import_module", "__import__")) and isinstance(first, ast.Constant):
                self._note(Step(IMPORT, str(first.value), level), node, scope)
        return True

    def _extend_path(self, node: ast.AST, in_front: bool) -> None:
        if isinstance(node, (ast.List, ast.Tuple, ast.BinOp)) and any(
            isinstance(it, ast.List) for it in ast.walk(node)
        ):
            for each in ast.iter_child_nodes(node):
                if isinstance(each, ast.expr) and _dotted(each) != "sys.path":
                    self._extend_path(each, in_front)
            return
        try:
            self._source.paths.append((_path(node, dict(self._values)) or os.curdir, in_front))
        except (LookupError, ValueError):
            self._source.paths.append(("", in_front))


def _path(node: ast.AST, values: dict[str, ast.AST]) -> str:
    """Raises LookupError or ValueError if only running it would tell."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value.replace("\0", "")
    if isinstance(node, ast.Name):
        return _path(values.pop(node.id), values)
    if isinstance(node, ast.FormattedValue):
        return _path(node.value, values)
    if isinstance(node, ast.JoinedStr):
        return "".join(_path(each, values) for each in node.values)
    if isinstance(node, ast.BinOp):
        left, right = _path(node.left, values), _path(node.right, values)
        return os.path.join(left, right) if isinstance(node.op, ast.Div) else left + right
    if isinstance(node, ast.Attribute) and node.attr in ("parent", "pardir"):
        return os.pardir if node.attr == "pardir" else _above(_path(node.value, values), 1)
    if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Attribute) and node.value.attr == "parents":
        counts = [each.value for each in ast.walk(node.slice) if isinstance(each, ast.Constant)]
        return _above(_path(node.value.value, values), min(int(str(counts[0])), 50) + 1)
    if isinstance(node, ast.Call):
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        is_method = name in ("resolve", "absolute", "as_posix", "joinpath")
        parts = [_path(each, values) for each in (*[getattr(node.func, "value", node)] * is_method, *node.args)]
        if name == "dirname":
            return _above(parts[0], 1)
        if is_method or name in ("join", "Path", "str", "abspath", "realpath", "normpath", "fspath", "getcwd", "cwd"):
            return os.path.join(*parts or [os.curdir])
    raise LookupError


def _above(path: str, count: int) -> str:
    return os.path.normpath(os.path.join(path, *[os.pardir] * count))


def _asks_the_stack(test: ast.AST) -> bool:
    words = (getattr(each, "id", None) or getattr(each, "attr", "") for each in ast.walk(test))
    return bool(_ASKS_THE_STACK.search(re.sub(r"is_available (cuda|mps)", "", " ".join(words))))


def _exits(node: ast.AST) -> bool:
    return _dotted(getattr(getattr(node, "value", None), "func", node)) in ("exit", "sys.exit", "quit")


def _dotted(node: ast.AST) -> str:
    attributes = []
    while isinstance(node, ast.Attribute):
        attributes.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(attributes)]) if isinstance(node, ast.Name) else ""


def as_used(step: Step) -> str:
    """As the matrix and the lists of removed names spell it: a keyword goes with the library and the class alone."""
    if step.kind != KEYWORD:
        return step.name.rstrip(".*")
    return f"{step.name.partition('.')[0]}.{step.name.rpartition('.')[2]}".replace("Seq2Seq", "")
