"""Write LD scores, and the tables that go with them, as ldsc does."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import polars as pl
from xopen import xopen

from unbraid.io.atomic import new_files
from unbraid.runtime.arrays import Floats

SCORE_SUFFIXES = (".l2.ldscore.gz", ".l2.M", ".l2.M_5_50")
_CELLS_AT_ONCE = 2_000_000


@dataclass
class Outputs:
    """Files that take their names together, once all of them are written."""

    _finish: ExitStack
    _staging: dict[Path, Path] = field(default_factory=dict)

    def write_table(
        self, name: str, frames: Iterable[pl.DataFrame], decimals: int | None = None
    ) -> None:
        """Write frames one below the other, compressed as the name says."""
        header = True
        with xopen(self._path(name), "wb", threads=0) as file:
            for frame in frames:
                for part in frame.iter_slices(_CELLS_AT_ONCE // frame.width + 1):
                    text = BytesIO()
                    part.write_csv(
                        text,
                        separator="\t",
                        include_header=header,
                        float_precision=decimals,
                        null_value="NA",
                    )
                    file.write(text.getbuffer())
                    header = False

    def write_scores(
        self, stem: str, frames: Iterable[pl.DataFrame], m: Floats, m_common: Floats
    ) -> None:
        """Write the files of `SCORE_SUFFIXES`."""
        self.write_table(stem + SCORE_SUFFIXES[0], frames, decimals=3)
        for suffix, sizes in zip(SCORE_SUFFIXES[1:], (m, m_common), strict=True):
            line = "\t".join(repr(size).removesuffix(".0") for size in sizes.tolist())
            self._path(stem + suffix).write_text(line + "\n")

    def _path(self, name: str) -> Path:
        path = Path(name)
        if path.parent not in self._staging:
            self._staging[path.parent] = self._finish.enter_context(new_files(path.parent))
        return self._staging[path.parent] / path.name


@contextmanager
def new_outputs() -> Iterator[Outputs]:
    """Yield a writer whose files appear only if the enclosed work succeeds."""
    with ExitStack() as finish:
        yield Outputs(finish)


def score_names(annotations: list[str]) -> list[str]:
    """Return the headings of the annotations' LD scores.

    >>> score_names(["coding"]), score_names(["base", "coding"])
    (['L2'], ['baseL2', 'codingL2'])
    """
    return ["L2"] if len(annotations) == 1 else [f"{name}L2" for name in annotations]


def score_frames(
    snps: pl.DataFrame, names: list[str], blocks: Iterable[Floats]
) -> Iterator[pl.DataFrame]:
    """Put CHR, SNP and BP before successive blocks of scores."""
    start = 0
    for block in blocks:
        scores = pl.from_numpy(block, names, orient="row")
        yield snps["CHR", "SNP", "BP"].slice(start, len(block)).hstack(scores)
        start += len(block)
