"""What a cluster's client and workers hand to each other. Only a little passes the scheduler."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from unbraid.runtime.resources import writing

MOST_BYTES_SENT = 4096


@dataclass(frozen=True)
class Parcel:
    """A pickled value: its bytes if they are few, or else their file on shared storage."""

    content: bytes | Path

    @classmethod
    def of(cls, value: object, folder: Path) -> "Parcel":
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        if len(data) <= MOST_BYTES_SENT:
            return cls(data)
        with writing(path := folder / uuid4().hex):
            path.write_bytes(data)
        return cls(path)

    def open(self) -> Any:
        content = self.content
        return pickle.loads(content.read_bytes() if isinstance(content, Path) else content)

    def discard(self) -> None:
        if isinstance(self.content, Path):
            self.content.unlink()


def work_on(folder: Path, function: Parcel, piece: Parcel) -> Parcel:
    """Run a piece on a worker, and wrap its answer."""
    return Parcel.of(function.open()(piece.open()), folder)
