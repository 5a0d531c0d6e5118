"""Particle swarm optimization in the unit cube, with falling inertia (Shi and Eberhart)."""

from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed

from mien.common.arrays import Floats

FIRST_INERTIA = 0.9
LAST_INERTIA = 0.4
OWN_PULL = 2.0
SWARM_PULL = 2.0
MAX_SPEED = 0.3


def evaluate_all(fitness: Callable[[Floats], float], positions: Floats) -> Floats:
    # Threads, because LibSVM and NumPy let go of the interpreter, and nothing need be copied.
    in_threads = Parallel(n_jobs=-1, prefer="threads")
    return np.array(in_threads(delayed(fitness)(position) for position in positions))


def minimize(
    fitness: Callable[[Floats], float], start: Floats, iterations: int, rng: np.random.Generator
) -> tuple[Floats, list[tuple[float, float]]]:
    """The best position; and after each iteration, its fitness and the swarm's mean.

    `start` is (particles, dimensions).
    """
    positions = start
    velocities = np.zeros_like(start)
    own_best = start.copy()
    own_fitness = np.full(len(start), np.inf)
    history = []
    for inertia in np.linspace(FIRST_INERTIA, LAST_INERTIA, iterations):
        found = evaluate_all(fitness, positions)
        is_better = found < own_fitness
        own_best[is_better] = positions[is_better]
        own_fitness[is_better] = found[is_better]
        swarm_best = own_best[own_fitness.argmin()]
        history.append((float(own_fitness.min()), float(found.mean())))

        to_own_best = OWN_PULL * rng.random(start.shape) * (own_best - positions)
        to_swarm_best = SWARM_PULL * rng.random(start.shape) * (swarm_best - positions)
        velocities = inertia * velocities + to_own_best + to_swarm_best
        velocities = velocities.clip(-MAX_SPEED, MAX_SPEED)
        positions = (positions + velocities).clip(0, 1)
    return own_best[own_fitness.argmin()], history
