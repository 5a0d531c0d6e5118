"""One-versus-all linear SVMs, fitted on one face's neighbours and used for that face alone."""

import numpy as np

from mien.common.arrays import Floats, Ints

MAX_STEPS = 12


def local_decisions(
    neighbours: Floats, labels: Ints, costs: Floats, query: Floats, steps: int = MAX_STEPS
) -> Floats:
    """Each class's decision value at `query`: about 1 for "this one", about -1 for "not"."""
    decisions: Floats = fit_around(neighbours, labels, costs, query, steps)[-1]
    return decisions


def fit_around(
    neighbours: Floats, labels: Ints, costs: Floats, query: Floats, steps: int = MAX_STEPS
) -> Floats:
    """The SVMs' weights, (dimensions + 1, classes), with `query` as the origin.

    The last row is the intercepts, which are therefore the decision values at `query`.
    `neighbours` is (count, dimensions); `costs` is the SVM's C for each class's rows. The loss is
    the squared hinge, with a free intercept. A class with no neighbour gets -1.

    A step moves the target of every row that is beyond its margin to where the row now is, and
    solves ridge regression for those targets. That never raises the loss, and one matrix inverse
    serves every step and every class. Nesterov's momentum shortens the tail.
    """
    is_of_class = labels[:, None] == np.arange(len(costs))
    signs = np.where(is_of_class, np.float32(1), np.float32(-1))
    if (labels == labels[0]).all():
        return constant_model(signs[0], len(query))

    rows = np.column_stack([neighbours - query, np.ones(len(labels), neighbours.dtype)])
    ridge = _ridge_solver(rows, costs.take(labels))
    weights = ridge @ signs
    ahead = weights
    for step in range(steps):
        targets = signs * np.maximum(signs * (rows @ ahead), 1)
        previous = weights
        weights = ridge @ targets
        momentum = step / (step + 3)
        ahead = weights + momentum * (weights - previous)
    return np.asarray(weights)


def constant_model(decisions: Floats, dimensions: int) -> Floats:
    """The weights of SVMs that have these decision values everywhere."""
    weights = np.zeros((dimensions + 1, len(decisions)), decisions.dtype)
    weights[-1] = decisions
    return weights


def _ridge_solver(rows: Floats, row_costs: Floats) -> Floats:
    """The matrix that takes the rows' targets to weights, of which the last is not penalized."""
    weighted = rows.T * (2 * row_costs)
    curvature = weighted @ rows
    penalized = np.arange(len(curvature) - 1)
    curvature[penalized, penalized] += 1
    solver: Floats = np.linalg.inv(curvature) @ weighted
    return solver
