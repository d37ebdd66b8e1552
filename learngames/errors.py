"""The errors that name a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A bad value, file or request. The command line prints its message without a traceback."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is not one of the `known` names of its kind, and what was likely meant."""
    choices = list(known)
    close = get_close_matches(str(name).lower(), choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return f"unknown {kind} {name!r}; {hint}"
