"""The one way from a table to its edges, for a run, its resamples and shuffled groups alike."""

from dataclasses import dataclass

from unbraid.pcor.gaps import completed
from unbraid.pcor.genenet import genenet_test
from unbraid.pcor.listings import ByGeneNet, ByNeighbourhood, Listing
from unbraid.pcor.neighbourhood import neighbourhood_test
from unbraid.pcor.observations import Observations
from unbraid.pcor.shrinkage import Shrinkage
from unbraid.runtime.arrays import Integers
from unbraid.runtime.pool import Pool
from unbraid.stats.tiles import Pairs, count_pairs


@dataclass(frozen=True)
class EdgeRule:
    """What makes a pair an edge.

    Attributes
    ----------
    test, level, is_local
        "neighbourhood" or "genenet", the rate below which a pair passes, and whether that is
        GeneNet's local one.
    shrinkage
        λ, "cv" for cross-validation, or None for the analytic one.
    top
        If given, so many of the strongest pairs are the edges, whether they pass or not.
    """

    test: str = "neighbourhood"
    level: float = 0.05
    is_local: bool = False
    shrinkage: float | str | None = None
    top: int | None = None

    def estimate(self, table: Observations, pool: Pool) -> Shrinkage:
        """Return the shrinkage estimate, with any gaps drawn."""
        return table.estimate(completed(table, pool), self.shrinkage)

    def listing(self, table: Observations, pool: Pool) -> Listing:
        """Return the test of all pairs, together with the estimate."""
        values = completed(table, pool)
        if self.test == "genenet":
            fit = table.estimate(values, self.shrinkage)
            return ByGeneNet(genenet_test(fit, self.level, self.is_local, pool), fit, pool)
        # The test comes first, so that its arrays are gone before the estimate needs room.
        tested = neighbourhood_test(table, pool, values)
        return ByNeighbourhood(tested, table.estimate(values, self.shrinkage), pool)

    def edges(self, table: Observations, pool: Pool) -> Pairs:
        """Return the edges, strongest first."""
        if self.top:
            count = min(self.top, count_pairs(table.values.shape[1]))
            return self.listing(table, pool).strongest(count)
        test = self.listing if self.test == "genenet" else neighbourhood_test
        return test(table, pool).passing(self.level)

    def edges_among(self, table: Observations, samples: Integers) -> Pairs:
        """Return the edges of some of the samples, found in the calling thread."""
        return self.edges(table.take(samples), Pool())
