"""The wording that notes and errors share."""

from collections.abc import Sequence

_MOST_NAMES = 3
_LONGEST_VALUE = 60


def counted(count: int, noun: str) -> str:
    """For example "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def quoted(value: str) -> str:
    """A user's value, short and with its control characters escaped."""
    return repr(value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE] + "...")


def named(noun: str, names: Sequence[str]) -> str:
    """For example "domains 'a', 'b', 'c' and 5 more"."""
    text = ", ".join(quoted(name) for name in names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        text += f" and {len(names) - _MOST_NAMES:,} more"
    return f"{noun} {text}" if len(names) == 1 else f"{noun}s {text}"


def note_flipped(auroc: float | None, notes: list[str]) -> None:
    if auroc is not None and auroc < 0.5:
        notes.append(
            f"AUROC is below 0.5, and the reverse order would give {1 - auroc:.4f}: the scores "
            "look flipped. Check that a higher score, and label 1, mean machine."
        )
