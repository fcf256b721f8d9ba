"""The liability scale of a case-control trait (Lee et al. 2011, AJHG 88:294)."""

from unbraid.errors import InputError


def liability_factor(sample_prevalence: float, population_prevalence: float) -> float:
    """Return what turns an observed-scale h² into one on the liability scale.

    A genetic covariance takes the geometric mean of its two traits' factors.

    >>> round(liability_factor(0.5, 0.01), 4)
    0.5519
    """
    from statistics import NormalDist

    for kind, share in (("sample", sample_prevalence), ("population", population_prevalence)):
        if not 0 < share < 1:
            raise InputError(
                f"the {kind} prevalence must lie between 0 and 1, not {share:g}; write 1% as 0.01"
            )
    normal = NormalDist()
    density = normal.pdf(normal.inv_cdf(population_prevalence))
    population_variance = population_prevalence * (1 - population_prevalence)
    return (population_variance / density) ** 2 / (sample_prevalence * (1 - sample_prevalence))
