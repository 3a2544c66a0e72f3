"""A small JAX program that knows nothing of cutide: gradient descent on a two-layer network."""

import os

# Else JAX takes three quarters of the GPU's memory at once.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import numpy

random = numpy.random.default_rng(0)
inputs, targets, *weights = (random.standard_normal((256, 256), numpy.float32) / 16
                             for _ in range(4))


def loss(weights, inputs, targets):
    return ((jax.numpy.tanh(inputs @ weights[0]) @ weights[1] - targets) ** 2).mean()


@jax.jit
def step(weights, inputs, targets):
    value, gradients = jax.value_and_grad(loss)(weights, inputs, targets)
    return value, [weight - gradient for weight, gradient in zip(weights, gradients)]


for _ in range(10):
    value, weights = step(weights, inputs, targets)
print(f"{jax.default_backend()} loss {float(value):.4f}")
