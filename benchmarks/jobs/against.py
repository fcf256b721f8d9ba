"""`unbraid rg --against` beside ldsc: one new GWAS with each trait of a stored library."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.job import Inputs, Job
from benchmarks.jobs.h2 import EUR, OUT, european_traits
from benchmarks.jobs.rg import ldsc_pairs

N_STORED = {"usual": 100, "large": 1000}


def library(inputs: Inputs, n_stored: int) -> Path:
    """A hundred differ. The others are copies, which take no less work to store or to pair."""

    def write(folder: Path) -> None:
        files = european_traits(inputs, 100)
        files += [
            shutil.copyfile(files[k % 100], folder / f"copy{k}.sumstats.gz").relative_to(folder)
            for k in range(100, n_stored)
        ]
        (folder / "library.tsv").write_text("file\n" + "".join(f"{file}\n" for file in files))

    return inputs.make(f"library-{n_stored}", write) / "library.tsv"


def jobs(inputs: Inputs, size: str) -> Iterator[Job]:
    if not (n_stored := N_STORED.get(size)):
        return
    (new, other, _), stored = european_traits(inputs, 3), library(inputs, n_stored)
    flags = ["--against", stored, "--ld", EUR]
    call = f"unbraid.genetic_correlation({str(new)!r}, against={str(stored)!r}, ld={str(EUR)!r})"
    yield Job(
        f"rg --against, one new GWAS and {n_stored:,} stored",
        ["rg", new, *flags, *OUT],
        f"{call}.save('out', report=False)",
        ldsc_pairs(inputs, lambda first, further: first + further * (n_stored - 1)),
        warm_up=["rg", other, *flags],
        times_as_fast=150,
    )
