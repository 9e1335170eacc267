"""Slow, obvious routes to the binary committee's theory. None shares code with the package."""

from itertools import combinations, product
from math import comb, prod

import numpy as np
from scipy.special import gammaln, logsumexp, ndtr, roots_legendre


def correlations(R, q):
    """The correlation matrix of the teacher's field (first) and the units' fields."""
    matrix = np.zeros((len(R) + 1, len(R) + 1))
    matrix[np.triu_indices(len(R) + 1, 1)] = [*R, *q]
    return np.eye(len(R) + 1) + matrix + matrix.T


def equal_overlaps(n, R, q):
    return np.full(n, R), np.full(comb(n, 2), q)


def with_frozen(frozen, R, q):
    """The overlaps of a committee, once `frozen` copies of the teacher have joined it."""
    order = [0] * (frozen + 1) + list(range(1, len(R) + 1))
    matrix = correlations(R, q)[np.ix_(order, order)]
    return matrix[0, 1:], matrix[1:, 1:][np.triu_indices(len(R) + frozen, 1)]


def sampled_error(R, q, rng, inputs=400_000):
    """The share of wrong votes on correlated Gaussian fields, and its standard error."""
    fields = rng.multivariate_normal(np.zeros(len(R) + 1), correlations(R, q), inputs)
    share = np.mean(np.sign(fields[:, 1:]).sum(axis=1) * fields[:, 0] < 0)
    return share, np.sqrt(share * (1 - share) / inputs)


def papers_error(h, frozen, R, q):
    """The double integral of Schwarze, Opper and Kinzel; its argument is complex for q < R²."""
    n = h - frozen
    points, weights = roots_legendre(120)
    reach = 9 / np.sqrt(min(1, 1 - n * (R**2 - q) / (1 - q)))
    x, t = 4.5 * (points[:, None] + 1), reach * points
    u = (R * x + np.sqrt(complex(q - R**2)) * t) / np.sqrt(1 - q)
    right, wrong = (ndtr(sign * u) * np.exp(-(t**2) / (2 * n)) for sign in (1, -1))
    votes = sum(comb(n, k) * right**k * wrong ** (n - k) for k in range((h + 1) // 2 - frozen))
    return 4.5 * reach / np.pi * weights @ (votes.real * np.exp(-(x**2) / 2)) @ weights


def sign_product(matrices, nodes=16):
    """The mean product of the signs of an even number of fields, by Plackett's reduction."""
    size = matrices.shape[-1]
    if size == 2:
        scale = np.sqrt(matrices[..., 0, 0] * matrices[..., 1, 1])
        return 2 / np.pi * np.arcsin(matrices[..., 0, 1] / scale)
    scale = np.sqrt(np.einsum("...ii->...i", matrices))
    matrices = (matrices / scale[..., None] / scale[..., None, :])[..., None, :, :]
    points, weights = roots_legendre(nodes)
    u = (points + 1) / 2
    path = np.eye(size) + (1 - u**2)[:, None, None] * (matrices - np.eye(size))
    total = 0
    for i, j in combinations(range(size), 2):
        given = path - path[..., :, [i]] * path[..., [i], :]
        given = given - given[..., :, [j]] * given[..., [j], :] / given[..., [j], :][..., [j]]
        rest = [k for k in range(size) if k not in (i, j)]
        density = 2 / np.pi / np.sqrt(1 - path[..., i, j] ** 2)
        inner = sign_product(given[..., rest, :][..., rest], nodes)
        total = total + (matrices[..., i, j] * density * inner) @ (u * weights)
    return total


def error_of_unequal_units(frozen, R, q):
    """ε for any overlaps of the free units, from the expansion of the vote in products of signs."""
    fields = len(R) + 1
    signs = np.array(list(product([1, -1], repeat=fields)))
    wrong = frozen + signs[:, 0] * signs[:, 1:].sum(axis=1) < 0
    matrix, total = correlations(R, q), wrong.mean()
    for size in range(2, fields + 1, 2):
        subsets = list(combinations(range(fields), size))
        weights = [np.mean(wrong * signs[:, subset].prod(axis=1)) for subset in subsets]
        total += weights @ sign_product(np.array([matrix[np.ix_(s, s)] for s in subsets]))
    return total


def entropy_of_unequal_units(R, q):
    """The largest entropy of a site's 2ⁿ states with these overlaps, by damped Newton steps."""
    signs = np.array(list(product([1, -1], repeat=len(R))))
    pairs = [signs[:, a] * signs[:, b] for a, b in combinations(range(len(R)), 2)]
    features = np.column_stack([signs, *pairs]) - [*R, *q]
    fields = np.zeros(features.shape[1])
    for _ in range(60):
        chances = np.exp(features @ fields - logsumexp(features @ fields))
        mean = chances @ features
        step = np.linalg.solve(np.cov(features.T, aweights=chances, ddof=0), mean)
        fields -= step / max(1, np.abs(features @ step).max() / 2)
    assert np.abs(mean).max() < 1e-12
    return logsumexp(features @ fields)


def log_count(n, N, R, q):
    """ln of the exact number of ways to choose n binary vectors with these mean overlaps."""
    m = n - 2 * np.arange(n + 1)
    rules = np.array([m**0, m, m**2])
    totals = N * np.array([1, n * R, n + n * (n - 1) * q])
    chosen = np.indices([N + 1] * (n - 2)).reshape(n - 2, prod([N + 1] * (n - 2)))
    rest = np.linalg.solve(rules[:, :3], totals[:, None] - rules[:, 3:] @ chosen)
    whole = (np.abs(rest - rest.round()) < 1e-6).all(axis=0) & (rest > -0.5).all(axis=0)
    sites = np.vstack([rest.round(), chosen])[:, whole]  # how many sites have each value of m
    ways = np.log([comb(n, k) for k in range(n + 1)])
    return logsumexp(gammaln(N + 1) - gammaln(sites + 1).sum(axis=0) + ways @ sites)


def hessian(function, centre, directions, step):
    """Central second differences of `function` along the rows of `directions`."""

    def along(direction):
        return function(centre + step * direction) + function(centre - step * direction) - twice

    twice = 2 * function(centre)
    result = np.diag([along(direction) for direction in directions])
    for i, j in combinations(range(len(directions)), 2):
        mixed = along(directions[i] + directions[j]) - result[i, i] - result[j, j]
        result[i, j] = result[j, i] = mixed / 2
    return result / step**2
