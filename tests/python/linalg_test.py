"""krait.linalg beside scipy.sparse.linalg."""

import inspect

import numpy as np
import scipy.sparse.linalg as theirs
from systems import assert_close, dominant, grid, noise, raises

import krait.linalg as ours

SQUARE = ("minres", "cg", "gmres", "bicgstab")


def test_the_signatures_are_scipys():
    for name in ours.__all__:
        own, expected = (
            [
                (p.name, p.kind, p.default)
                for p in inspect.signature(getattr(m, name)).parameters.values()
            ]
            for m in (ours, theirs)
        )
        assert own[: len(expected)] == expected, name


def test_results_have_scipys_shapes_and_dtypes():
    for name in SQUARE:
        for dtype in "fd":
            a = dominant(25, np.dtype(dtype), hermitian=True)
            for b in (noise(25, dtype=dtype), noise(25, 1, dtype=dtype)):
                for op in (a, theirs.aslinearoperator(a)):
                    x, info = getattr(ours, name)(op, b, M=np.diag(1 / a.diagonal()))
                    assert info == 0 and x.dtype == dtype, name
                    assert_close(x, np.linalg.solve(a, b.ravel()), 1e-3)
        with raises(ValueError, "incompatible"):
            getattr(ours, name)(a, noise(25, 2))
        x, info = getattr(ours, name)(a, np.zeros(25))
        assert info == 0 and not x.any()


def test_info_counts_the_iterations_of_a_failure():
    a = theirs.aslinearoperator(grid(30))
    for name in SQUARE:
        assert getattr(ours, name)(a, noise(900), rtol=1e-12, maxiter=3)[1] == 3, name


def test_a_callback_gets_each_iterate():
    a, b = theirs.aslinearoperator(grid(15)), noise(225)
    for name in SQUARE:
        own, expected = [], []
        extra = {"callback_type": "x", "restart": 5} if name == "gmres" else {}
        x, info = getattr(ours, name)(a, b, callback=own.append, **extra)
        getattr(theirs, name)(a, b, callback=lambda x, to=expected: to.append(x.copy()), **extra)
        assert info == 0 and np.array_equal(own[-1], x) and len(own) >= len(expected) * 0.9
        assert_close(own[2], expected[2], 1e-8)
    own, expected = [], []
    ours.gmres(a, b, callback=own.append, callback_type="pr_norm")
    theirs.gmres(a, b, callback=expected.append, callback_type="pr_norm")
    assert_close(np.array(own[:10]), np.array(expected[:10]))


def test_shifts_guesses_and_negative_definite_matrices():
    a, expected = grid(10), noise(100)
    assert_close(ours.minres(a, a @ expected - expected, shift=1.0, rtol=1e-10)[0], expected)
    assert_close(ours.cg(-a, -a @ expected, rtol=1e-10)[0], expected)
    assert_close(
        ours.gmres(a, a @ expected, "Mb", M=np.linalg.inv(a.toarray()), maxiter=0)[0], expected
    )


def test_lsmr_gives_scipys_eight_results():
    a, b = noise(60, 20), noise(60, seed=3)
    for extra in ({}, {"damp": 2.0}, {"damp": 2.0, "x0": np.ones(20)}):
        for op in (a, theirs.aslinearoperator(a)):
            own, expected = (
                m.lsmr(op, b, atol=1e-10, btol=1e-10, maxiter=200, **extra) for m in (ours, theirs)
            )
            assert len(own) == 8 and own[1] == expected[1]
            assert_close(own[0], expected[0])
            assert np.allclose([own[3], own[7]], [expected[3], expected[7]]) and own[4] < 1e-6
    assert ours.lsmr(a, b, maxiter=2)[1:3] == (7, 2)


def test_eigsh_chooses_as_scipy_does():
    a = dominant(50, hermitian=True) - 25 * np.eye(50)
    for mass in (None, np.diag(1 + abs(noise(50)))):
        for sigma in (None, 0.5):
            for which in ("LM", "SM", "LA", "SA", "BE"):
                values, vectors = ours.eigsh(a, 3, mass, sigma, which)
                expected = theirs.eigsh(a, 3, mass, sigma, which, ncv=49, return_eigenvectors=False)
                assert_close(values, np.sort(expected))
                assert_close(a @ vectors, (vectors if mass is None else mass @ vectors) * values)
    with raises(theirs.ArpackNoConvergence, "."):
        ours.eigsh(theirs.aslinearoperator(grid(60)), which="SA", maxiter=1)
