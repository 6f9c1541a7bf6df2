"""Files in a folder that all nodes share, each of which appears whole or not at all."""

import errno
import os
import posixpath
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import BaseFileLock, FileLock, Timeout
from pyarrow import fs

from mgtscore.corpus.files import locate
from mgtscore.errors import UnavailableError


class Store:
    """A missing file raises FileNotFoundError; any other failure, an UnavailableError."""

    def __init__(self, location: str) -> None:
        self._filesystem, self.location = locate(location)

    def read(self, name: str) -> bytes:
        with self._explained(), self._filesystem.open_input_stream(self._path(name)) as file:
            return bytes(file.read())

    def write(self, name: str, data: bytes) -> None:
        """The folder must exist, so that a late worker can't bring back a deleted job."""
        path = self._path(name)
        draft = posixpath.join(posixpath.dirname(path), f".{secrets.token_hex(8)}")
        with self._explained():
            with self._filesystem.open_output_stream(draft) as file:
                file.write(data)
            self._filesystem.move(draft, path)

    def read_batch(self, name: str) -> pa.RecordBatch:
        with self._parquet(name) as file:
            table = file.read(use_threads=False)
        return pa.concat_batches(table.to_batches())

    def read_schema(self, name: str) -> pa.Schema:
        with self._parquet(name) as file:
            return file.schema_arrow

    def write_batch(self, name: str, batch: pa.RecordBatch) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(pa.table(batch), sink, compression="zstd", write_statistics=False)
        self.write(name, sink.getvalue())

    def names(self, folder: str = "") -> list[str]:
        selector = fs.FileSelector(self._path(folder), allow_not_found=True)
        with self._explained():
            found = self._filesystem.get_file_info(selector)
        return sorted(info.base_name for info in found if not info.base_name.startswith("."))

    def make_folder(self, name: str) -> None:
        with self._explained():
            self._filesystem.create_dir(self._path(name))

    def delete_folder(self, name: str) -> None:
        with suppress(FileNotFoundError), self._explained():
            self._filesystem.delete_dir(self._path(name))

    def try_lock(self, name: str) -> BaseFileLock | None:
        """None if somebody else holds it. The system frees it when its holder dies."""
        lock = FileLock(self._path(name), thread_local=False)
        with self._explained(), suppress(Timeout):
            lock.acquire(blocking=False)
        return lock if lock.is_locked else None

    def _path(self, name: str) -> str:
        return posixpath.join(self.location, name)

    @contextmanager
    def _parquet(self, name: str) -> Iterator[pq.ParquetFile]:
        with self._explained(), self._filesystem.open_input_file(self._path(name)) as file:
            yield pq.ParquetFile(file)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except (OSError, pa.ArrowInvalid) as error:
            number = getattr(error, "errno", None)
            raise UnavailableError(
                f"The job store {self.location} can't be used: "
                f"{os.strerror(number) if number else error}.",
                "Free some space." if number == errno.ENOSPC else "Check its path and permissions.",
            ) from error
