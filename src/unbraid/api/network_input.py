"""What the functions that take a network share: the cut, and the record of an earlier result."""

import math
from numbers import Real
from pathlib import Path
from typing import Any

from unbraid.api.arguments import require_whole
from unbraid.api.results import Network
from unbraid.api.run import Run
from unbraid.deconvolution.cuts import Cut
from unbraid.errors import InputError
from unbraid.io.results.folder import SUMMARY, summary_behind
from unbraid.io.text.lines import is_path
from unbraid.network.edges import EdgeList
from unbraid.runtime.resources import expand_home


def checked_cut(cutoff: float | str | None, top: int | None, all_pairs: bool = False) -> Cut:
    """Return the user's choice of pairs to keep."""
    if (cutoff is not None) + (top is not None) + bool(all_pairs) > 1:
        raise InputError("give only one of --cutoff, --top and --all (cutoff=, top=, all_pairs=)")
    require_whole("top", top, 1, optional=True)
    is_number = isinstance(cutoff, Real) and 0 <= float(cutoff) < math.inf
    if not is_number and cutoff not in (None, "rmt"):
        raise InputError(
            f"--cutoff (cutoff=) must be rmt or a number of at least 0, not {cutoff!r}"
        )
    return Cut(cutoff, top, all_pairs)


def require_cut_fits(cut: Cut, edges: EdgeList) -> None:
    """Refuse a cut-off that cannot be applied to this network."""
    if cut.cutoff == "rmt":
        if edges.directed:
            raise InputError("--cutoff rmt needs an undirected network; use --top K or a number")
    elif cut.cutoff and (strongest := abs(edges.weight).max()) < float(cut.cutoff):
        raise InputError(
            f"--cutoff {cut.cutoff} keeps no pair, since the strongest is {strongest:.6g}; "
            "lower it, or give a count with --top"
        )


def input_record(run: Run, network: object) -> dict[str, Any]:
    """Record the input's checksums. If it is a result, return its summary as `input_result`."""
    if isinstance(network, Network):
        return {"input_result": network.summary}
    if not is_path(network):
        return {}
    path = expand_home(network)
    if path.is_dir():
        for name in (SUMMARY, "edges.tsv", "ranking.tsv"):
            run.add_input(Path(network) / name)
    else:
        run.add_input(network)
    return {"input_result": summary} if (summary := summary_behind(path)) else {}
