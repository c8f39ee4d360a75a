"""What to say about a name that wgk does not know."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Iterable

# These combine several tensors, where NumPy's functions of the same names reduce one.
REDUCTIONS = {"Sum": "reduce_sum", "Mean": "reduce_mean", "Max": "reduce_max", "Min": "reduce_min"}


def _bare(name: str) -> str:
    return name.replace("_", "").lower()


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that starts with a full stop, or nothing where no name is close."""
    names, bare = {_bare(each): each for each in known}, _bare(name)
    close = [bare] if bare in names else []
    close = close or [each for each in (f"reduce{bare}", f"logical{bare}") if each in names]
    close += [each for each in difflib.get_close_matches(bare, names, 1, 0.7) if each not in close]
    return f". Did you mean {' or '.join(names[each] for each in close)}?" if close else ""


def warn_of_unknown(where: str, options: Iterable[str], known: Iterable[str]) -> None:
    """For a function that takes any keywords, because the interface that it follows does."""
    for name in sorted(set(options).difference(known)):
        message = f"{where}: the option {name} is unknown, and ignored{did_you_mean(name, known)}"
        warnings.warn(message, stacklevel=3)
