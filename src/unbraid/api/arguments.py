"""Checks of loose arguments."""

from numbers import Integral, Real
from typing import Any

from unbraid.errors import InputError
from unbraid.io.text.lines import is_path

_FLAGS = {"gwas": "GWAS", "genomic_sem": "--genomicsem", "n_blocks": "--blocks"}


def as_list(sources: Any) -> list[Any]:
    """Return one source, several or None as a list."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def require_path(name: str, value: object, *, optional: bool = False) -> None:
    """Refuse an argument that is not a path."""
    if not (is_path(value) or (optional and value is None)):
        raise InputError(f"{name}: give a path, not {type(value).__name__}")


def require_whole(name: str, value: object, least: int, *, optional: bool = False) -> None:
    """Refuse an argument that is no whole number from `least`."""
    is_whole = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least
    if not (is_whole or (optional and value is None)):
        raise InputError(
            f"{_option(name)} must be a whole number of at least {least}, not {value!r}"
        )


def require_rate(name: str, value: object, *, optional: bool = False) -> None:
    """Refuse a false discovery rate that is not strictly between 0 and 1."""
    if not ((isinstance(value, Real) and 0 < float(value) < 1) or (optional and value is None)):
        raise InputError(f"{_option(name)} must lie between 0 and 1, not {value!r}")


def flag_of(name: str) -> str:
    """Return the flag that goes with a keyword.

    >>> flag_of("local_fdr"), flag_of("n_blocks")
    ('--local-fdr', '--blocks')
    """
    return _FLAGS.get(name, f"--{name.replace('_', '-')}")


def _option(name: str) -> str:
    return f"{flag_of(name)} ({name}=)"
