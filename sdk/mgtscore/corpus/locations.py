"""Paths and URIs: which file system they mean, and how to show them."""

import os
import re
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from pyarrow import fs

Source = str | os.PathLike[str]

_URI = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# A secret key may hold a slash.
_CREDENTIALS = re.compile(r"(?<=://)(?:[^/@]*|[^/@:]*:(?!\d+/)[^@]*)@")
# Arrow would give up on a request after 3 s of silence, and take three to write a small object.
_S3_SETTINGS = {"request_timeout": 60, "connect_timeout": 10, "allow_delayed_open": True}


def is_uri(name: str) -> bool:
    return _URI.match(name) is not None


def locate(source: Source) -> tuple[fs.FileSystem, str]:
    name = os.fspath(source)
    if is_uri(name):
        return _from_uri(name)
    # Not `resolve`: a link's own name has the suffix, as in Hugging Face's cache.
    return fs.LocalFileSystem(), Path(name).expanduser().absolute().as_posix()


def is_local(filesystem: fs.FileSystem) -> bool:
    return isinstance(filesystem, fs.LocalFileSystem)


def joined(location: str, relative: str) -> str:
    """The path or URI of something in a folder."""
    if not is_uri(location):
        return str(Path(location, relative))
    folder, mark, query = location.partition("?")
    return f"{folder.rstrip('/')}/{quote(relative)}{mark}{query}"


def shown(location: Source) -> str:
    """For messages and logs: a URI loses its keys and its settings."""
    name = os.fspath(location)
    return _CREDENTIALS.sub("", name.partition("?")[0], count=1) if is_uri(name) else name


def _from_uri(uri: str) -> tuple[fs.FileSystem, str]:
    """A bucket's client is made once, as that takes a request for its region."""
    address, mark, query = uri.partition("?")
    scheme, _, bucket, *key = address.split("/", 3)
    if scheme.lower() != "s3:":
        return _connect(uri)
    filesystem, root = _connect(f"{scheme}//{bucket}{mark}{query}")
    return filesystem, "/".join([root, *map(unquote, key)]).rstrip("/")


@lru_cache(maxsize=64)
def _connect(uri: str) -> tuple[fs.FileSystem, str]:
    try:
        filesystem, path = fs.FileSystem.from_uri(uri)
    except ValueError as error:
        raise OSError(str(error).replace(uri, shown(uri))) from None
    if isinstance(filesystem, fs.S3FileSystem):
        rebuild, (settings,) = filesystem.__reduce__()
        filesystem = rebuild(settings | _S3_SETTINGS)
    return filesystem, path
