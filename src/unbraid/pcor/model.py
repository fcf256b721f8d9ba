"""The model that the pairs are tested in: near copies, factors, and each variable's neighbours."""

from dataclasses import dataclass, replace

import numpy as np

from unbraid.pcor import background
from unbraid.pcor.blur import SHARP
from unbraid.pcor.null import interval
from unbraid.pcor.regression import SHORTLIST, Design, Factors, Fits, padding_last, with_themselves
from unbraid.pcor.scores import Scores
from unbraid.runtime.arrays import Floats, Integers
from unbraid.runtime.pool import Pool
from unbraid.stats.nearest import nearest
from unbraid.stats.tiles import listed_products, pair_products

NEAR_COPY = SHARP
"""Two sharp measurements of one thing correlate by this. Near copies do so, beyond doubt."""
_FAR = 30.0
_SHIFT_REFITS = 2
"""More change next to nothing."""


@dataclass(frozen=True)
class MixedModel:
    """A design without a background, and the regressions that were chosen under it.

    `views` has the variables as rows of length 1 with each one's closest partners: as they are
    and, if there are hidden factors, again without those.
    """

    design: Design
    fits: Fits
    views: list[tuple[Floats, Integers]]

    def views_of_amounts(self) -> list[tuple[Floats, Integers]]:
        """Return the views, the first without the shift of log ratios, which is no source."""
        shift = self.design.without_hidden_factors().factors.weights
        if not shift.size:
            return self.views
        rows, lists = background.without_factors(self.design.rows.get(), shift), self.views[0][1]
        order = np.argsort(-np.abs(listed_products(rows, lists)), axis=1, kind="stable")
        return [(rows, np.take_along_axis(lists, order, axis=1)), *self.views[1:]]


def fit_model(scores: Scores, pool: Pool) -> MixedModel:
    """Find the factors and near copies, and choose each variable's neighbours among its closest."""
    p, n = scores.normalised.shape
    rows, eigenvalues = background.principal_axes(scores.normalised)
    closest, df = nearest(rows, SHORTLIST, pool), scores.df
    floor = 0 if scores.is_invented else 2.5 / n**2
    views = [(rows, closest)]
    factors = background.hidden_factors(rows, eigenvalues, closest[:, 0], df, scores.inflation)
    if factors.weights.size:
        rest = background.without_factors(rows, factors.weights)
        views.append((rest, nearest(rest, SHORTLIST, pool)))
    copies = _near_copies(views, df, floor)
    shift = None if scores.shift is None else _FAR * scores.shift / scores.shift.mean()
    if shift is not None:
        # Log ratios leave a shift of each sample unknown. It is a factor of boundless variance,
        # which one more sample, far out along that shift, stands for.
        df += 1
        rows, eigenvalues = background.principal_axes(np.column_stack([rows, shift]))
        factors = Factors(
            np.column_stack([shift / (shift @ shift), factors.weights]),
            np.column_stack([np.zeros(p), factors.precisions]),
        )
    design = Design(
        pool.share(rows),
        eigenvalues,
        factors,
        members=with_themselves(closest),
        copies=copies,
        ridge=np.zeros(p),
        df=df,
        inflation=scores.inflation,
        floor=floor,
    )
    if len(views) > 1:
        design = replace(design, factors=background.factors_as_needed(design, pool))
        design = with_members(design, views[1][1])
    fits = design.choose_neighbours(pool)
    for _ in range(_SHIFT_REFITS if shift is not None else len(views) > 1):
        design = replace(design, factors=background.refitted(design, fits, shift, pool))
        fits = design.choose_neighbours(pool)
    return MixedModel(design, fits, views)


def with_members(design: Design, more: Integers) -> Design:
    """Add to the shortlists. A repeat gives way to the variable itself, which stands for nobody."""
    both, own = np.sort(np.hstack([design.members[:, 1:], more]), axis=1), design.members[:, :1]
    both[:, 1:] = np.where(both[:, 1:] == both[:, :-1], own, both[:, 1:])
    return replace(design, members=with_themselves(padding_last(both)))


def _near_copies(views: list[tuple[Floats, Integers]], df: int, floor: float) -> Integers:
    """List each variable's near copies. Two that only follow a strong factor are none."""
    rows, closest = views[0]
    own = np.arange(len(rows))[:, None]
    # In a handful of samples even equal ranks do not make a copy.
    bar = interval(np.array(NEAR_COPY), np.array(df - 1))[1] * (1 + floor)
    if np.abs(pair_products(rows, own[:, 0], closest[:, 0])).max() <= bar:
        return own
    is_copy = np.abs(listed_products(rows, closest)) > bar
    is_copy &= np.abs(listed_products(views[-1][0], closest)) > NEAR_COPY**2
    return with_themselves(np.where(is_copy, closest, own)[:, is_copy.any(axis=0)])
