"""Divides a corpus into parts that workers read side by side, by its files' sizes alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from mgtscore.corpus.files import InputFile
from mgtscore.corpus.formats import compression_of
from mgtscore.corpus.stream import Span

SPAN_BYTES = 32 * 2**20

# Smaller files share a part, which costs a few calls and files of its own.
_SMALL_PART_BYTES = 2**20
_MOST_FILES = 256


@dataclass(frozen=True)
class Part:
    files: tuple[InputFile, ...]
    span: Span | None = None
    """Of its only file."""

    @property
    def size(self) -> int:
        return len(self.span) if self.span else sum(file.size for file in self.files)


def plan_parts(files: Sequence[InputFile], span_bytes: int = SPAN_BYTES) -> list[Part]:
    parts: list[Part] = []
    for file in files:
        if file.size > span_bytes and file.format.divisible and not compression_of(file.relative):
            starts = range(0, file.size, span_bytes)
            parts += [Part((file,), Span(at, min(at + span_bytes, file.size))) for at in starts]
        elif parts and _has_room(parts[-1], file):
            parts[-1] = Part((*parts[-1].files, file))
        else:
            parts.append(Part((file,)))
    return parts


def _has_room(part: Part, file: InputFile) -> bool:
    fits = len(part.files) < _MOST_FILES and part.size + file.size <= _SMALL_PART_BYTES
    return fits and not part.span
