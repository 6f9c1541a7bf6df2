"""False-positive rates: the share of human texts that may be called machine."""

from mgtscore.errors import InputError

DEFAULT_FPR = 0.01
LARGEST_FPR = 0.5


def checked_fpr(fpr: float | None) -> float | None:
    """None stands for the default, and passes."""
    if fpr is None or (isinstance(fpr, int | float) and 0 < fpr <= LARGEST_FPR):
        return fpr
    raise InputError(
        f"{fpr!r} is no usable false-positive rate.",
        f"Give a fraction above 0 and at most {LARGEST_FPR}, such as 0.05 for 5%.",
    )


def percent(rate: float) -> str:
    return f"{100 * rate:.3g}%"
