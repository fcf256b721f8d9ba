"""The checks of what `rg` is asked: `fdr`, `given`, `difference` and the export."""

from collections.abc import Iterable, Sequence
from typing import Any

from unbraid.api.arguments import require_rate
from unbraid.errors import InputError
from unbraid.gwas.genomicsem import MOST_EXPORTED_TRAITS, export_blocks
from unbraid.ldsc.trait_network.question import Question
from unbraid.network.edges import split_names
from unbraid.runtime import journal

TraitNames = str | Iterable[str] | None
"""A list of traits, or their names between commas."""


def checked_question(options: dict[str, Any], names: list[str], n_library: int = 0) -> Question:
    """Refuse, before any GWAS is read, what could not be answered, and record the named traits."""
    require_rate("fdr", options["fdr"])
    if options.get("genomic_sem") and len(names) > MOST_EXPORTED_TRAITS:
        raise InputError(
            f"--genomicsem takes at most {MOST_EXPORTED_TRAITS} traits, and {len(names):,} would "
            f"need {export_blocks(len(names)):,} jackknife blocks; give the model's traits only"
        )
    options["given"] = named_traits(options["given"], names, "given")
    options["difference"] = compared_traits(options["difference"], names, n_library)
    return Question(names, options["given"], options["difference"], options["fdr"])


def as_entries(asked: TraitNames) -> list[str]:
    """Return as a list one text, or the items of any list, array or series."""
    return [asked] if isinstance(asked, str) else [] if asked is None else list(map(str, asked))


def named_traits(asked: Sequence[str], names: Sequence[str], option: str) -> list[str]:
    """Return the traits that an option names. A comma within a known name does not part it.

    >>> named_traits(["BMI, adjusted,height"], ["BMI", "BMI, adjusted", "height"], "given")
    ['BMI, adjusted', 'height']
    """
    by_parts = {tuple(part.strip() for part in name.split(",")): name for name in names}
    by_parts |= {(name,): name for name in names}
    found = []
    for entry in asked:
        parts = (
            (entry,) if entry in names else tuple(filter(None, map(str.strip, split_names(entry))))
        )
        while parts:
            length = next((n for n in range(len(parts), 0, -1) if parts[:n] in by_parts), 0)
            if not length:
                raise InputError(
                    f"--{option} ({option}=): no trait is named {parts[0]!r}; "
                    f"choose from {journal.listing(names, 20)}"
                )
            found.append(by_parts[parts[:length]])
            parts = parts[length:]
    return list(dict.fromkeys(found))


def compared_traits(asked: Sequence[str], names: Sequence[str], n_library: int = 0) -> list[str]:
    """Return the two traits of `difference`, or none."""
    found = named_traits(asked, names, "difference")
    if any(asked) and len(found) != 2:
        raise InputError("--difference (difference=) takes two different traits, as in A,B")
    if found and len(names) + n_library < 3:
        raise InputError("--difference (difference=) needs a third trait to compare them on")
    return found
