"""Systems with known solutions, and assertions."""

import unittest
from pathlib import Path

import numpy as np
import scipy.sparse

ROOT = Path.cwd()
raises = unittest.TestCase().assertRaisesRegex
warns = unittest.TestCase().assertWarnsRegex


def grid(side):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.csr_array(scipy.sparse.kronsum(line, line))


def noise(*shape, dtype=float, seed=1):
    re, im = np.random.default_rng(seed).standard_normal((2, *shape))
    return (re + 1j * im if np.dtype(dtype).kind == "c" else re).astype(dtype)


def dominant(n, dtype=float, hermitian=False):
    a = noise(n, n, dtype=dtype) * (noise(n, n, seed=2) > 0.8)
    a = a + a.conj().T if hermitian else a
    return a + np.diag(abs(a).sum(axis=1) + 1).astype(dtype)


def assert_close(found, expected, tolerance=1e-6):
    assert found.shape == expected.shape, (found.shape, expected.shape)
    error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
    assert error <= tolerance, error
