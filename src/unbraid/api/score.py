"""Score ranked lists of pairs against a known network."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import polars as pl

from unbraid.api.arguments import require_whole
from unbraid.api.results import Network, ScoreResult
from unbraid.api.run import start_run
from unbraid.api.types import NetworkLike
from unbraid.errors import InputError
from unbraid.io.networks import dream5
from unbraid.io.networks.rankings import gold_standard, judge, name_rankings, read_ranking
from unbraid.io.networks.sources import read_pairs
from unbraid.io.text.lines import PathLike
from unbraid.network.scoring import scores

Ranked: TypeAlias = NetworkLike | Network


def score(
    ranked: Ranked | Sequence[Ranked] | Mapping[str, Ranked],
    truth: NetworkLike | Network,
    *,
    directed: bool | None = None,
    all_pairs: bool = False,
    either_direction: bool = False,
    count_repeats: bool | None = None,
    max_rows: int | None = None,
    null: PathLike | None = None,
    null_network: str | int | None = None,
    n_random: int = 1000,
    seed: int = 0,
    encoding: str | None = None,
    comments: bool | None = None,
    threads: int | None = None,
) -> ScoreResult:
    """Score rankings of pairs against a gold standard, by the rules of DREAM5.

    Marbach et al. (2012), Nature Methods 9:796.

    Parameters
    ----------
    ranked
        Pairs, best first: a path, a result or its folder, or a data frame. A list of these, or a
        mapping from names to them, is scored side by side.
    truth
        The true edges, in any of the same forms. Rows whose third column is 0 are not edges.
    directed
        By default as unbraid's own results say. A bare list is directed.
    all_pairs
        Judge every pair of the nodes named anywhere. By default only pairs between the nodes of
        true edges count and, if directed, only those from the source of a true edge.
    either_direction
        Count a reversed true edge as a hit, as the iDIRECT paper did.
    count_repeats
        Count a repeated row of a directed list again, as DREAM5 did. By default only with `null`.
    max_rows
        Read only so many rows of each list. By default all, or 100,000 with `null`.
    null, null_network
        A file of DREAM5's null distributions, and which of its networks applies: by default the
        one that `truth` belongs to.
    n_random, seed
        Without `null`, p-values come from so many random rankings.
    encoding, comments
        The encoding of text files, and whether a whole row that begins with # is a comment.
    threads
        The most threads to use, by default all cores.

    Returns
    -------
    ScoreResult
        With the tables `scores`, one row for each ranking, and `curves`.

    Examples
    --------
    >>> import polars as pl, unbraid
    >>> truth = pl.DataFrame({"source": ["a", "b"], "target": ["b", "c"]})
    >>> ranked = pl.DataFrame({"source": ["b", "a", "a"], "target": ["c", "b", "c"]})
    >>> unbraid.score(ranked, truth).scores["aupr"].to_list()
    [1.0]
    """
    options = {name: value for name, value in locals().items() if name not in ("ranked", "truth")}
    require_whole("max_rows", max_rows, 1, optional=True)
    require_whole("n_random", n_random, 2)
    require_whole("seed", seed, 0)
    if null_network is not None and null is None:
        raise InputError("--null-network (null_network=) needs --null")
    with start_run("score", options, threads) as run:
        sources = name_rankings(ranked)
        lists = {name: read_ranking(source, encoding, comments) for name, source in sources.items()}
        known = read_pairs(truth, edges_only=True, encoding=encoding, comments=comments)
        gold = gold_standard(known, list(lists.values()), directed, all_pairs)
        tails = None
        if null is not None:
            if all_pairs or not gold.directed:
                raise InputError(
                    f"{null}: fits only DREAM5's directed candidates; "
                    "add --directed (directed=True), without --all-pairs"
                )
            network = None if null_network is None else str(null_network)
            tails = dream5.read_null(null, network, len(gold.edges))
            max_rows = max_rows or dream5.ROWS_READ
        repeats = null is not None if count_repeats is None else count_repeats
        rankings = {
            name: judge(pairs, gold, max_rows, either_direction, repeats)
            for name, pairs in lists.items()
        }
        for source in (*sources.values(), truth, null):
            run.add_input(source)
        rows = [
            {"ranking": name, **scores(ranking, tails, n_random, seed, run.pool)}
            for name, ranking in rankings.items()
        ]
        curves = pl.concat(
            ranking.curves().select(pl.lit(name).alias("ranking"), pl.all())
            for name, ranking in rankings.items()
        )
        summary = run.summary(
            n_true=len(gold.edges),
            n_candidates=gold.n_candidates,
            directed=gold.directed,
            null="random" if null is None else "dream5",
        )
    return ScoreResult({"scores": pl.DataFrame(rows), "curves": curves}, summary)
