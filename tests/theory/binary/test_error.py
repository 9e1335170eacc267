import numpy as np
import pytest

from committee import InputError
from committee.theory.binary import error_from_overlaps
from support import binary_theory as slow

BOTH_SIDES = [(0.5, 0.4), (0.5, 0.18)]  # q > R² and q < R²


def committee(h, frozen, R, q):
    return slow.with_frozen(frozen, *slow.equal_overlaps(h - frozen, R, q))


@pytest.mark.parametrize(("h", "frozen"), [(3, 0), (3, 1), (5, 0), (5, 2), (7, 0), (7, 1)])
@pytest.mark.parametrize(("R", "q"), BOTH_SIDES)
def test_error_matches_sampled_gaussians(h, frozen, R, q):
    overlaps = committee(h, frozen, R, q)
    sampled, error = slow.sampled_error(*overlaps, np.random.default_rng(h))
    assert abs(error_from_overlaps(*overlaps) - sampled) < 4 * error
    ignoring_q = error_from_overlaps(*committee(h, frozen, R, R**2))
    assert abs(ignoring_q - sampled) > 4 * error


@pytest.mark.parametrize(("h", "frozen"), [(3, 0), (5, 1), (9, 2), (15, 0), (15, 7), (21, 4)])
@pytest.mark.parametrize(("R", "q"), [(0.4, 0.3), (0.3, 0.07), (0.1, -0.02), (-0.3, 0.1), (0, 0)])
def test_error_matches_the_papers_integral(h, frozen, R, q):
    expected = slow.papers_error(h, frozen, R, q)
    assert error_from_overlaps(*committee(h, frozen, R, q)) == pytest.approx(expected, abs=1e-11)


def test_any_overlaps_of_three_units():
    rng = np.random.default_rng(0)
    vectors = np.where(rng.random((20, 3, 51)) < rng.random((20, 3, 1)), 1, -1)
    R = vectors.mean(axis=2)
    q = (vectors[:, [0, 0, 1]] * vectors[:, [1, 2, 2]]).mean(axis=2)
    errors = error_from_overlaps(R.reshape(4, 5, 3), q.reshape(4, 5, 3)).ravel()
    expected = [slow.error_of_unequal_units(0, *pair) for pair in zip(R, q, strict=True)]
    assert errors == pytest.approx(expected, abs=1e-6)
    sampled, error = slow.sampled_error(R[0], q[0], rng)
    assert abs(errors[0] - sampled) < 4 * error


@pytest.mark.parametrize(
    ("R", "q", "expected"),
    [
        ([0.5], None, 1 / 3),
        ([1, 1, 1], [1, 1, 1], 0),
        ([-1, -1, -1], [1, 1, 1], 1),
        ([1, 1, 0.2], [1, 0.2, 0.2], 0),
        ([1, 0.3, -0.3], [0.3, -0.3, -1], 0),  # a frozen unit and a cancelled pair
        ([0.5, 0.3, -0.3], [0, 0, -1], 1 / 3),
        ([0.5] * 3, [1] * 3, 1 / 3),
        ([0.5] * 7, [1] * 21, 1 / 3),
        ([1] * 5, [1] * 10, 0),
        ([0] * 5, [-1 / 4] * 10, 1 / 2),
        (*committee(5, 2, 1 / 3, -1 / 3), 0),  # three units that sum to the teacher
    ],
)
def test_singular_overlaps(R, q, expected):
    assert error_from_overlaps(R, q) == pytest.approx(expected, abs=1e-7)


def test_no_rows():
    assert error_from_overlaps(np.empty((0, 3)), np.empty((0, 3))).shape == (0,)


@pytest.mark.parametrize(
    ("R", "q", "message"),
    [
        ([0.1, 0.2], [0], "must be odd"),
        ([0.1] * 3, None, "one value for each pair"),
        ([np.nan] * 3, [0] * 3, "between"),
        ([1.2], None, "between"),
        ([0.9] * 3, [-0.4] * 3, "No vectors"),
        ("abc", None, "arrays of numbers"),
    ],
)
def test_bad_overlaps(R, q, message):
    with pytest.raises(InputError, match=message):
        error_from_overlaps(R, q)
