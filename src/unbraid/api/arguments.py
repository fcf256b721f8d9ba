"""Checks of loose arguments."""

from typing import Any

from unbraid.errors import InputError
from unbraid.io.text.lines import is_path


def as_list(sources: Any) -> list[Any]:
    """Return one source, several or None as a list."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def require_path(name: str, value: object, *, optional: bool = False) -> None:
    """Refuse an argument that is not a path."""
    if not (is_path(value) or (optional and value is None)):
        raise InputError(f"{name}: give a path, not {type(value).__name__}")
