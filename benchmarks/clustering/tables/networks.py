"""Fitting one network of the prior to lessons."""

import jax
import numpy as np
import optax

from benchmarks.clustering.tables.lessons import Lesson
from sameas.clustering.model.prior import Inputs, Network, forward

COLUMN, TABLE, LEVEL = 48, 48, 32
BATCH_TABLES, BATCH_COLUMNS = 22, 288
LEARNING_RATE, WEIGHT_DECAY = 1e-2, 0.05
TAG_DROPOUT, NOISE = 0.1, 0.05
SHRINKAGE = 3e-5


def _initial(inputs: Inputs, generator: np.random.Generator) -> Network:
    tags, table, levels = inputs.tags.shape[1], inputs.table.shape[1], inputs.levels.shape[2]
    groups = inputs.means.shape[1]
    shapes = {
        "column": (tags + inputs.columns.shape[1] + table, COLUMN),
        "table": (table + 2 * COLUMN, TABLE),
        "column in table": (COLUMN + TABLE, COLUMN),
        "level": (levels + 2, LEVEL),
        "level in column": (COLUMN, LEVEL),
        "level again": (LEVEL, LEVEL),
        "weight": (LEVEL, 1),
        "slope": (LEVEL, 1),
        "trust": (COLUMN, 2),
        "trust in level": (LEVEL, 2),
        "rarity": (COLUMN, 1),
        "prior": (TABLE + groups, TABLE),
        "anchor": (TABLE, groups + 1),
        "offset": (TABLE, 1),
    }
    network = {"level tags": np.zeros((tags, LEVEL))}
    for name, shape in shapes.items():
        network[name] = generator.normal(0, (1 if shape[1] > groups + 1 else 0.1) / shape[0] ** 0.5, shape)
        network[f"{name} bias"] = np.zeros(shape[1])
    network["column"][:tags] = 0  # so that a tag that no table has stays without effect
    return {name: values.astype(np.float32) for name, values in network.items()}


def _batch(lessons: list[Lesson], generator: np.random.Generator) -> tuple[list[Lesson], Inputs]:
    """Padded to one shape, so that JAX compiles once."""
    drawn = [lessons[place] for place in generator.integers(len(lessons), size=BATCH_TABLES)]
    widths = np.array([len(lesson.inputs.tags) for lesson in drawn])
    count = int((widths.cumsum() <= BATCH_COLUMNS).sum())
    tables = [lesson.inputs for lesson in drawn[:count]]

    def stacked(name: str, size: int) -> np.ndarray:
        parts = [getattr(table, name) for table in tables]
        padded = np.zeros((size, *parts[0].shape[1:]), parts[0].dtype)
        padded[: sum(map(len, parts))] = np.concatenate(parts)
        return padded

    def noisy(numbers: np.ndarray) -> np.ndarray:
        return numbers + NOISE * generator.standard_normal(numbers.shape, np.float32)

    arrays = {name: stacked(name, BATCH_TABLES if name == "table" else BATCH_COLUMNS) for name in Inputs._fields[1:]}
    belongs = np.zeros((BATCH_TABLES, BATCH_COLUMNS), np.float32)
    belongs[np.arange(count).repeat(widths[:count]), np.arange(widths[:count].sum())] = 1
    inputs = Inputs(belongs, **arrays)
    return drawn[:count], inputs._replace(
        parts=np.maximum(inputs.parts, 1),
        tags=inputs.tags * (generator.random(inputs.tags.shape, np.float32) > TAG_DROPOUT),
        table=noisy(inputs.table),
        columns=noisy(inputs.columns),
    )


def _loss_gradients(lessons: list[Lesson], priors: np.ndarray, weights: np.ndarray) -> tuple:
    by_prior, by_weight, first = np.zeros_like(priors), SHRINKAGE * weights, 0
    for place, lesson in enumerate(lessons):
        own = slice(first, first := first + len(lesson.inputs.tags))
        loss, by_prior[place], gradient = lesson.gradient(priors[place], weights[own])
        # Errors on a clean table are few, and would otherwise be drowned out by those that no model can avoid.
        scale = 0.6 / np.cbrt(loss + 0.04)
        by_prior[place] *= scale
        by_weight[own] += scale * gradient
    return by_prior, by_weight


def fit_network(lessons: list[Lesson], steps: int, seed: int) -> Network:
    generator = np.random.default_rng(seed)
    schedule = optax.warmup_cosine_decay_schedule(0, LEARNING_RATE, min(100, steps // 2), steps, LEARNING_RATE / 100)
    optimiser = optax.chain(optax.clip_by_global_norm(10), optax.contrib.muon(schedule, weight_decay=WEIGHT_DECAY))
    network = _initial(lessons[0].inputs, generator)
    state, run = optimiser.init(network), jax.jit(forward)

    @jax.jit
    def update(network: Network, state: optax.OptState, inputs: Inputs, gradients: tuple) -> tuple:
        (gradient,) = jax.vjp(lambda network: forward(network, inputs), network)[1](gradients)
        changes, state = optimiser.update(gradient, state, network)
        return optax.apply_updates(network, changes), state

    for _ in range(steps):
        chosen, inputs = _batch(lessons, generator)
        network, state = update(network, state, inputs, _loss_gradients(chosen, *map(np.asarray, run(network, inputs))))
    return jax.tree.map(np.asarray, network)
