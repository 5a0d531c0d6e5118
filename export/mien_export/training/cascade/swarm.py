"""Particle swarm optimization in the unit cube, with falling inertia (Shi and Eberhart)."""

from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed

from mien.common.arrays import Floats

FIRST_INERTIA, LAST_INERTIA = 0.9, 0.4
OWN_PULL = SWARM_PULL = 2.0
MAX_SPEED = 0.3


def evaluate_all(fitness: Callable[[Floats], float], positions: Floats) -> Floats:
    # Threads, because LibSVM and NumPy let go of the interpreter, and nothing need be copied.
    return np.array(Parallel(n_jobs=-1, prefer="threads")(map(delayed(fitness), positions)))


def minimize(
    fitness: Callable[[Floats], float], start: Floats, iterations: int, rng: np.random.Generator
) -> tuple[Floats, list[tuple[float, float]]]:
    """The best position; and after each iteration, its fitness and the swarm's mean."""
    positions, velocities = start, np.zeros_like(start)
    own_best, own_fitness, history = start.copy(), np.full(len(start), np.inf), []
    for inertia in np.linspace(FIRST_INERTIA, LAST_INERTIA, iterations):
        found = evaluate_all(fitness, positions)
        better = found < own_fitness
        own_best[better], own_fitness[better] = positions[better], found[better]
        history.append((float(own_fitness.min()), float(found.mean())))
        own, swarm = rng.random((2, *start.shape))
        velocities = inertia * velocities + OWN_PULL * own * (own_best - positions)
        velocities += SWARM_PULL * swarm * (own_best[own_fitness.argmin()] - positions)
        velocities = velocities.clip(-MAX_SPEED, MAX_SPEED)
        positions = (positions + velocities).clip(0, 1)
    return own_best[own_fitness.argmin()], history
