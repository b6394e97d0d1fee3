"""Machine code on disk: a file per kernel, signature and machine, good for one state of the source.

numba's own cache sees changes only in a kernel's own file, shares an unlocked index between
signatures and CPUs, and raises on a full disk or a damaged file.
"""

import hashlib
import os
import pickle
import re
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

_STARTED = time.time()
#: Seconds for which a file that nobody reads is kept.
_KEPT = 30 * 86400
#: Parsing the modules instead would delay every first result.
_IMPORT = re.compile(r"^[ \t]*(?:from +(\.*)([\w.]*) +)?import +(\([^)]*\)|.+)", re.MULTILINE)
_ENDS = f"{os.sep}__init__.py", ".py"
#: Its options shape the machine code, but what it imports does not.
_JIT = Path(__file__).with_name("jit.py")


class KernelCache(NullCache):
    """What a numba dispatcher of one signature asks for its code. Any trouble is a miss.

    A file starts with a digest of the sources and of the rest of itself, so one comparison finds
    both a stale and a damaged file. The new code then replaces it.
    """

    def __init__(self, func: FunctionType) -> None:
        self.func = func

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        with suppress(Exception):
            stamp = _stamp(self.func)
            for path in self._paths(target_context.codegen()):
                with suppress(OSError):
                    content = path.read_bytes()
                    if content[:32] == _digest(stamp + content[32:]):
                        return CompileResult._rebuild(target_context, *pickle.loads(content[32:]))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # Addresses hold in this process alone.
            return
        with suppress(Exception):
            code = dumps(cres._reduce())
            content = _digest(_stamp(self.func) + code) + code
            for path in self._paths(cres.codegen):
                with suppress(OSError):
                    _write(path, content)
                    return

    def _paths(self, codegen: Any) -> list[Path]:
        """Where the file may be, in the folders that numba would choose from."""
        versions = sys.implementation.cache_tag, *(m.__version__ for m in (numba, llvmlite, np))
        options = [getattr(config, name) for name in ("BOUNDSCHECK", "OPT", "DEBUGINFO_DEFAULT")]
        machine = _digest(repr((codegen.magic_tuple(), versions, options)).encode()).hex()[:12]
        source = _file(self.func)
        name = re.sub("[<>]", "", f"{source.stem}.{self.func.__qualname__}.{machine}.kernel")
        own = f"{source.parent.name}_{_digest(bytes(source.parent)).hex()[:12]}"
        if chosen := config.CACHE_DIR:  # type: ignore[attr-defined]
            return [Path(chosen, own, name)]
        return [
            source.parent / "__pycache__" / name,
            Path(user_cache_dir("numba", False), own, name),
        ]


def _write(path: Path, content: bytes) -> None:
    """Replace the file in one step, after clearing out those that have fallen out of use."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for other in path.parent.glob("*.kernel"):
        with suppress(OSError):
            status = other.stat()
            if max(status.st_atime, status.st_mtime) < time.time() - _KEPT:
                other.unlink()
    draft = path.with_name(f"{uuid.uuid4().hex}.kernel")
    try:
        draft.write_bytes(content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _stamp(func: FunctionType) -> bytes:
    """The digests of a kernel's module and of all that it imports from its package, in turn."""
    enclosed = [cell.cell_contents for cell in func.__closure__ or ()]
    pending = [(_file(f), _root(f)) for f in (func, *enclosed) if isinstance(f, FunctionType)]
    digests: dict[Path, bytes] = {}
    while pending:
        path, root = pending.pop()
        if path not in digests:
            status = path.stat()
            if any(_STARTED < t <= time.time() for t in (status.st_mtime, status.st_ctime)):
                raise OSError(f"{path} may no longer be the code that was imported.")
            digests[path], imported = _read(path, root)
            pending += [(other, root) for other in imported if path != _JIT]
    return b"".join(digests.values())


@cache
def _read(path: Path, root: Path) -> tuple[bytes, list[Path]]:
    content = path.read_bytes()
    return _digest(content), list(_imports(content.decode(), path, root))


def _imports(text: str, path: Path, root: Path) -> Iterator[Path]:
    """The files of the package at ``root`` that the module at ``path`` takes names from."""
    for dots, module, names in _IMPORT.findall(re.sub(r"#.*|\\\r?\n", "", text)):
        base = path.parents[len(dots) - 1] if dots else root.parent
        for name in re.findall(r"(?:^|,)[\s(]*([\w.*]+)", names):
            parts = [part for part in f"{module}.{name}".split(".") if part]
            if dots or parts[:1] == [root.name]:
                # The name is a module, or else something in one.
                target = base.joinpath(*parts)
                files = [f"{t}{end}" for t in (target, target.parent) for end in _ENDS]
                yield from map(Path, islice(filter(os.path.isfile, files), 1))


def _file(func: FunctionType) -> Path:
    return Path(func.__globals__["__file__"]).absolute()


def _root(func: FunctionType) -> Path:
    """The folder of the top package of a function's module."""
    return _file(func).parents[(func.__globals__["__package__"] or "").count(".")]


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()
