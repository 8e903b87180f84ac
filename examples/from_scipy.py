"""A Hermitian, indefinite system from SciPy, solved in three ways."""

import numpy as np
import scipy.sparse

import krait
from krait.linalg import minres  # in place of scipy.sparse.linalg's

n = 2000
hop = np.exp(0.3j) * np.ones(n - 1)
potential = np.random.default_rng(1).uniform(-2, 2, n)
H = scipy.sparse.diags_array([hop.conj(), potential, hop], offsets=[-1, 0, 1], format="csr")
expected = np.sin(np.arange(n))
b = H @ expected

x, report = krait.solve(H, b, rtol=1e-10)  # raises unless x passes its checks
print(report)

y, info = minres(H, b, rtol=1e-10)

chain = krait.expression(
    "v * x + t * pad(x[1:], (0, 1)) + conj(t) * pad(x[:-1], (1, 0))", n, v=potential, t=hop[0]
)
z, _ = krait.solve(chain, b, rtol=1e-10)

assert info == 0 and max(abs(v - expected).max() for v in (x, y, z)) < 1e-6
