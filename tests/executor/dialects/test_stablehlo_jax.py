"""Whole programs as JAX writes them, against what XLA computes."""

import numpy as np
import pytest

from tests.executor.dialects.snippets import run

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax
random = np.random.default_rng(0)


def floats(*shape):
    return random.normal(size=shape).astype(np.float32)


def integers(*shape):
    return random.integers(-9, 9, shape).astype(np.int32)


def network(image, kernel):
    features = lax.conv_general_dilated(image, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    pooled = lax.reduce_window(jax.nn.relu(features), -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return jax.nn.log_softmax(pooled.mean((1, 2)))[:, 0].sum()


WITH_NAN = np.array([[2, np.nan, -0.0, 1], [0, -np.inf, 3, 3]], np.float32)
PROGRAMS = {
    "gradient of a network": (jax.grad(network, (0, 1)), floats(2, 8, 8, 3), floats(3, 3, 3, 4)),
    "sort": (jnp.argsort, WITH_NAN),
    "argmax": (lambda x: jnp.argmax(x, 1), WITH_NAN),
    "long argmax": (lambda x: jnp.argmax(x, 1), integers(3, 2000)),
    "guarded division": (lambda a, b: jnp.where(b == 0, 0, a // b), integers(99), integers(99)),
    "indexed updates": (lambda x, k: x.at[k].add(1).at[k, k].max(0), floats(4, 6), integers(7)),
    "scan": (lambda x: lax.scan(lambda total, row: (total + row, total * row), x[0], x), floats(4, 3)),
    "batched slices": (jax.vmap(lambda row, k: lax.dynamic_slice(row, (k,), (2,))), floats(4, 6), integers(4)),
    "random bits": (lambda key: jax.random.normal(jax.random.wrap_key_data(key), (5,)), np.array([1, 2], np.uint32)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_against_xla(name):
    function, *arrays = PROGRAMS[name]
    lowered = jax.jit(function).lower(*arrays)
    for ours, theirs in zip(run(lowered.as_text(), *arrays), jax.tree.leaves(lowered.compile()(*arrays)), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)
