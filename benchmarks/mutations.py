"""Change the code of `assign` one constant or rule at a time, and list the changes that tests/stored does not notice.

    python benchmarks/mutations.py [PART_OF_A_PATH ...]

Each change is made in a forked process, so no file is touched. One that is listed must be unable to alter a row.
"""

import ast
import gc
import logging
import os
import re
import resource
import signal
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "segspark"
# Folders, modules and functions that `assign` runs for other ends than its memberships and passages.
NOT_ROWS = {"__init__", "api", "cli", "engine", "errors", "read", "report", "settings", "store", "stored", "protocol"}
NOT_ROWS |= {
    "documents",
    "schemas",
    "sample",
    "tally",
    "intake",
    "describe",
    "diagnosis",
    "sizes",
    "language_code",
    "classes",
    "shortfalls",
}
# These run in `segment` alone, for its titles and its fit.
NOT_ROWS |= {"chapters", "keyphrases", "labels", "unspaced", "language", "seeds", "fit", "_tallies", "_beyond"}
# These probes are tried only on named constants, and on code that nothing else reaches.
SLOW = ("windows", "crowded", "many_sets")
BOUNDARY = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
# Keys, choices and quoted types, which are no sets of characters.
NAME = re.compile(r"[A-Za-z_][\w-]+")
REGEX_ATOM = re.compile(r"\\p\{\w+\}|\\.|.", re.DOTALL)

Case = Callable[[], None]
# For each file and line, the cases that run it.
Coverage = dict[tuple[str, int], set[Case]]


def all_cases() -> dict[Case, str]:
    """The tests that compare rows, with their names."""
    sys.path[:0] = [str(ROOT), str(ROOT / "tests"), str(ROOT / "tests" / "stored")]
    import test_close_calls as close
    import test_stored_results as stored

    checks = {
        stored.test_a_stored_model_gives_the_stored_rows: stored.ASSIGNED + stored.FITS,
        stored.test_a_segmenter_gives_the_stored_segments: stored.SEGMENTED,
    }
    cases: dict[Case, str] = {partial(check, out): out.name for check, outs in checks.items() for out in outs}
    return {test: name for name, test in vars(close).items() if name.startswith("test_")} | cases


def trace(cases: list[Case]) -> Coverage:
    coverage: Coverage = defaultdict(set)

    def record(frame: Any, *_: object) -> Any:
        if not frame.f_code.co_filename.startswith(f"{PACKAGE}/"):
            return None
        coverage[frame.f_code.co_filename, frame.f_lineno].add(case)
        return record

    cases[-1]()  # so that importing does not count as running
    for case in cases:
        sys.settrace(record)
        case()
        sys.settrace(None)
    return coverage


def reached(trees: dict[Path, ast.Module], coverage: Coverage) -> dict[Path, dict[Any, set[Case]]]:
    """The nodes of each function that ran and of each constant that it uses, with the cases that reach them."""
    found: dict[Path, dict[Any, set[Case]]] = defaultdict(dict)
    users: dict[tuple[Path | None, str], set[Case]] = defaultdict(set)

    def users_of(path: Path, name: str) -> set[Case]:
        return users[path if name.startswith("_") else None, name]

    def runners(path: Path, statement: Any) -> set[Case]:
        return set().union(*(coverage[str(path), line] for line in range(statement.lineno, statement.end_lineno + 1)))

    def add(path: Path, statement: ast.stmt, cases: set[Case]) -> None:
        for node in ast.walk(statement):
            found[path][node] = cases
            users_of(path, getattr(node, "id", getattr(node, "attr", ""))).update(cases)

    for path, tree in trees.items():
        for function in ast.walk(tree):
            if isinstance(function, ast.FunctionDef) and runners(path, function) and function.name not in NOT_ROWS:
                # Outer statements come first, so each node ends with the cases of its innermost.
                for statement in ast.walk(function):
                    if isinstance(statement, ast.stmt):
                        add(path, statement, runners(path, statement))
    for path, tree in trees.items():
        for statement in reversed(tree.body):
            match statement:
                case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if users_of(path, name):
                    add(path, statement, users_of(path, name))
    return found


def changes(node: ast.AST, in_constant: bool) -> Iterator[tuple[str, object, str]]:
    """A field of the node, another value for it, and what that does."""
    match node:
        # In a function, 0 and 1 are mostly indices and axes.
        case ast.Constant(int(number) | float(number)) if in_constant or number not in (0, 1):
            larger = number + max(1, number // 10) if isinstance(number, int) else number * 1.1
            yield "value", larger, f"{number} becomes {larger:g}"
        case ast.Constant(str(text)) if not NAME.fullmatch(text) and (in_constant or " " not in text):
            for part in re.finditer(r"\S+", text) if text.count(" ") > 3 else REGEX_ATOM.finditer(text):
                yield "value", text[: part.start()] + text[part.end() :], f"without {part[0]!r} at {part.start()}"
        case ast.Compare(ops=operators):
            for i, operator in enumerate(operators):
                if other := BOUNDARY.get(type(operator)):
                    changed = [*operators[:i], other(), *operators[i + 1 :]]
                    yield "ops", changed, f"{other.__name__} in {ast.unparse(node)}"
        case ast.BoolOp(operator, operands):
            neutral = ast.copy_location(ast.Constant(isinstance(operator, ast.And)), node)
            for i, operand in enumerate(operands):
                yield "values", [*operands[:i], neutral, *operands[i + 1 :]], f"without {ast.unparse(operand)}"


def install(path: Path, tree: ast.Module) -> None:
    """Run the module again from `tree`, and give its new objects to the modules that imported the old ones."""
    modules = [vars(module) for name, module in sys.modules.items() if name.startswith(("segspark", "test_"))]
    changed = next(module for module in modules if module["__file__"] == str(path))
    before = dict(changed)
    exec(compile(tree, path, "exec"), changed)
    for module in modules:
        module.update({name: changed[name] for name in before.keys() & module.keys() if module[name] is before[name]})


def first_failure(path: Path, tree: ast.Module, cases: list[Case]) -> Case | None:
    """The first case that fails, hangs or crashes with the module changed to `tree`."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
            install(path, tree)
            for case in cases:
                signal.alarm(20)
                case()
                os.write(writing, b".")
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as progress:
        passed = len(progress.read())
    os.waitpid(child, 0)
    return cases[passed] if passed < len(cases) else None


def main(wanted: list[str]) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    names = all_cases()
    metadata.version = cache(metadata.version)  # an eighth of a small run's time
    warnings.simplefilter("ignore")
    logging.disable()
    order = list(names)
    paths = [p for p in PACKAGE.rglob("*.py") if NOT_ROWS.isdisjoint(p.relative_to(PACKAGE).with_suffix("").parts)]
    trees = {path: ast.parse(path.read_text("utf-8")) for path in paths}
    tried = unnoticed = 0
    nodes_by_file = reached(trees, trace(order))
    gc.freeze()  # or each child would copy the whole heap
    for path, nodes in sorted(nodes_by_file.items()):
        name, tree = str(path.relative_to(PACKAGE)), trees[path]
        if wanted and not any(part in name for part in wanted):
            continue
        if first_failure(path, tree, order[-1:]):
            sys.exit(f"{name} fails when it is run again unchanged, so its changes would prove nothing")
        constants = {n for top in tree.body if isinstance(top, ast.Assign | ast.AnnAssign) for n in ast.walk(top)}
        for node in sorted(nodes, key=lambda node: getattr(node, "lineno", 0)):
            for field, value, description in changes(node, node in constants):
                original = getattr(node, field)
                setattr(node, field, value)
                cases = [case for case in order if case in nodes[node]]
                quick, slow = (
                    [case for case in cases if names[case].startswith(SLOW) == wish] for wish in (False, True)
                )
                failure = first_failure(path, tree, quick + slow if node in constants else quick or slow)
                setattr(node, field, original)
                tried += 1
                if failure:
                    # The case that noticed this change is the likeliest to notice the next.
                    order.sort(key=lambda case: case != failure)
                else:
                    unnoticed += 1
                    print(f"{name}:{node.lineno}: {description}{'' if nodes[node] else ' (never run)'}", flush=True)
    print(f"{unnoticed} of {tried} changes went unnoticed")


if __name__ == "__main__":
    main(sys.argv[1:])
