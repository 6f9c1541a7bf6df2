"""A hash of a module's code, found without running it: importing it may load a large model."""

import ast
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import all_suffixes
from importlib.util import find_spec, resolve_name
from itertools import accumulate, product
from pathlib import Path

from mgtscore.errors import ModelError

_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


def source_digest(module: str) -> str:
    """Of its file, and of those beside it or in its package that it imports, at any depth."""
    top = module.partition(".")[0]
    roots = _roots(top)
    if not any(_files(module, roots)):
        raise ModelError(
            f"There is no module {module}.",
            "Start in the folder that holds it, or install it where the workers run.",
        )
    is_installed = roots[0].name in _LIBRARY_FOLDERS
    hashes: dict[str, str] = {}
    pending, seen = [module], set[str]()
    while pending:
        parents = set(accumulate(pending.pop().split("."), "{}.{}".format)) - seen
        seen |= parents
        for name in parents:
            if name.partition(".")[0] == top or not is_installed:
                for path in _files(name, roots):
                    code = path.read_bytes()
                    hashes[f"{name} {path.name}"] = hashlib.sha256(code).hexdigest()
                    is_package = path.name.startswith("__init__.")
                    pending += _imported(code, name if is_package else name.rpartition(".")[0])
    return hashlib.sha256(repr(sorted(hashes.items())).encode()).hexdigest()


def _roots(top: str) -> list[Path]:
    """The folders from which a module without a dot in its name is imported."""
    if (spec := find_spec(top)) is None:
        return []
    file = [spec.origin] if spec.origin and spec.has_location else []
    return [Path(place).parent for place in spec.submodule_search_locations or file]


def _files(module: str, roots: list[Path]) -> Iterator[Path]:
    stem = module.replace(".", "/")
    for root, name, suffix in product(roots, (stem, f"{stem}/__init__"), all_suffixes()):
        if (path := root / f"{name}{suffix}").is_file():
            yield path


def _imported(code: bytes, package: str) -> Iterator[str]:
    """Also inside functions. What can't be parsed is compiled, or is reported on import."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in node.names)
