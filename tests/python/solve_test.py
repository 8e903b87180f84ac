import multiprocessing
import os
import pickle
import runpy
import signal
import threading
import time

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator
from systems import ROOT, assert_close, dominant, grid, noise, raises

import krait


def test_every_kind_of_matrix_is_solved_in_its_dtype():
    formats = [
        getattr(scipy.sparse, f"{f}_array") for f in ("csr", "csc", "coo", "bsr", "lil", "dok")
    ]
    kinds = [
        np.asarray,
        np.asfortranarray,
        aslinearoperator,
        lambda a: a.dot,
        scipy.sparse.csr_matrix,
        *formats,
    ]
    for dtype in map(np.dtype, "fdFD"):
        a, expected = dominant(30, dtype), noise(30, dtype=dtype)
        for kind in kinds:
            x, report = krait.solve(kind(a), a @ expected)
            assert x.dtype == dtype and report.solved and report.status in str(report)
            assert_close(x, expected, 1e-3 if dtype.char in "fF" else 1e-6)


def test_dtypes_are_promoted_and_any_layout_is_read():
    x, _ = krait.solve([[2, 1], [1, 3]], [3, 4])
    assert_close(x, np.ones(2))
    a, expected = dominant(20, np.float32), noise(20, 3, dtype=complex)
    b = (a @ expected)[::-1].astype(">c16")[::-1]
    b.flags.writeable = False
    for op in (a, aslinearoperator(a)):
        x, _ = krait.solve(op, b, rtol=1e-12)
        assert_close(x, expected, 1e-10)
    assert_close(
        krait.solve(a, b.real[:, 0], shift=1j)[0],
        np.linalg.solve(a - 1j * np.eye(20), b.real[:, 0]),
    )


def test_a_solver_takes_new_values_guesses_and_shifts():
    a, expected = grid(12), noise(144)
    solver = krait.Solver(a, precond="ldl")
    out = np.empty(288)[::2]
    assert solver.solve(a @ expected, out=out)[0] is out
    solver.set_values(2 * a.data)
    assert_close(solver.solve(a @ expected)[0], expected / 2)
    assert solver.solve(a @ expected, expected / 2)[1].iterations == 0
    x, _ = krait.solve(a, expected, shifts=[-1, 2j])
    assert_close(a @ x - x * [-1, 2j], np.column_stack([expected] * 2))


def test_new_values_follow_the_matrix_even_once_scipy_has_sorted_it():
    a = scipy.sparse.csr_array(([2.0, 4, 6, 2], [1, 0, 1, 0], [0, 2, 4]))
    b = np.array([1.0, 2])
    solver = krait.Solver(a)
    a.sort_indices()
    with raises(krait.InputError, "pass the matrix itself"):
        solver.set_values(a.data)
    solver.set_values(2 * a)
    assert_close(solver.solve(b)[0], np.array([0.05, 0.15]), 1e-12)
    with raises(krait.InputError, "another format or pattern"):
        solver.set_values(scipy.sparse.eye_array(2, format="csr"))

    bands = scipy.sparse.diags_array([2.0, 4])
    solver = krait.Solver(bands)
    solver.set_values(2 * bands)
    assert_close(solver.solve(b)[0], np.array([0.25, 0.25]), 1e-12)


def test_triplets_take_new_values_in_their_order_until_scipy_sorts_them():
    a = scipy.sparse.coo_array(([4.0, 2], ([1, 0], [1, 0])))
    solver = krait.Solver(a)
    solver.set_values(2 * a.data)
    assert_close(solver.solve(np.ones(2))[0], np.array([0.25, 0.125]), 1e-12)
    a.sum_duplicates()
    with raises(krait.InputError, "in any order"):
        solver.set_values(a.data)


def test_x_may_overwrite_b_also_with_a_guess():
    b = np.array([2.0, 8])
    krait.solve(np.diag([2.0, 4]), b, np.array([7.0, 7]), out=b)
    assert_close(b, np.array([1.0, 2]), 1e-12)


def test_a_batch_takes_values_in_the_order_of_an_unsorted_pattern():
    pattern = scipy.sparse.csr_array(([1.0, 1, 1], [1, 0, 1], [0, 2, 3]))
    x, _ = krait.solve_batch(pattern, np.array([[4.0, 6]]), values=np.array([[1.0, 2, 3]]))
    assert_close(x[0], np.array([1.0, 2]), 1e-8)
    with raises(krait.InputError, "must be csr, csc or coo"):
        krait.solve_batch(pattern.todia(), np.ones((1, 2)), values=np.ones((1, 3)))


def test_the_report_has_the_attempts_the_inertia_and_unused_hints():
    a = scipy.sparse.diags_array([2.0, -1, 3]).tocsr()
    _, report = krait.solve(a, np.ones(3), precond="ldl", near_null=np.ones(3))
    assert [(t.precond, t.inertia) for t in report.attempts] == [("ldl", (2, 1, 0))]
    assert "near" in report.unused_hints


def test_a_function_that_is_given_its_pattern_gets_factors():
    a, expected = grid(12), noise(144)
    operator = krait.as_operator(lambda v: a @ v, like=expected, symmetry="hermitian")
    operator.set_pattern(a)
    x, report = krait.solve(operator, a @ expected, precond="ldl")
    assert_close(x, expected, 1e-12)
    assert report.iterations <= 2


def test_a_function_that_is_given_its_grid_gets_factors():
    n = 500
    a = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(n, n)).tocsr()
    x = np.sin(np.arange(n))
    operator = krait.as_operator(lambda v: a @ v, like=x, symmetry="hermitian")
    operator.set_grid([n], [1])
    found, report = krait.solve(operator, a @ x, precond="ldl")
    assert report.iterations == 1
    assert_close(found, x, 1e-9)
    with raises(krait.InputError, "axes"):
        operator.set_grid([n], [1, 1])


def test_a_preconditioner_and_a_null_space_are_used():
    a, expected = grid(10), noise(100)
    inverse = np.linalg.inv(a.toarray())
    for m in (inverse, inverse.dot, aslinearoperator(inverse)):
        x, report = krait.solve(a, a @ expected, M=m)
        assert report.precond == "user" and report.iterations <= 3
        assert_close(x, expected)
    singular = a - scipy.sparse.diags_array(a.sum(axis=1))
    x, _ = krait.solve(singular, singular @ expected + 1, null_space=np.ones(100))
    assert_close(x, expected - expected.mean())
    _, report = krait.solve(grid(40), np.ones(1600), precond="amg", near_null=np.ones(1600))
    assert report.iterations < 25


def test_a_failure_holds_the_best_x_and_the_report():
    a, b = grid(20), np.ones(400)
    with raises(krait.NotSolvedError, "iterations") as caught:
        krait.solve(a, b, precond="none", max_iterations=20)
    failure = pickle.loads(pickle.dumps(caught.exception))
    assert failure.report.status == "max_iterations" and not failure.report.solved
    assert np.isclose(np.linalg.norm(b - a @ failure.x) / 20, failure.report.residual)


def test_bad_input_is_named():
    a, b = grid(3), np.ones(9)
    with raises(ValueError, "did you mean"):
        krait.solve(a, b, rtoll=1)
    with raises(ValueError, r"b has shape \(8,\), but A has 9 rows"):
        krait.solve(a, b[1:])
    with raises(ValueError, r"returned shape \(3,\)"):
        krait.solve(lambda x: x[:3], b)
    with raises(ValueError, "complex"):
        krait.solve(lambda x: 1j * x, b)
    with raises(TypeError, "float32, float64"):
        krait.solve(np.array([["a"]]), b)
    with raises(krait.DeviceError, "."):
        krait.solve(a, b, device="cuda:99")


def test_an_exception_in_a_callback_comes_back_unchanged():
    mine, calls = KeyError("mine"), []

    def fail(x):
        calls.append(x)
        if len(calls) == 5:
            raise mine
        return grid(8) @ x if isinstance(x, np.ndarray) else False

    for A, options in ((fail, {}), (grid(8), {"M": fail}), (grid(8), {"monitor": fail})):
        calls.clear()
        with raises(KeyError, "mine") as caught:
            krait.solve(A, noise(64), **options)
        assert caught.exception is mine and len(calls) == 5


def test_a_callback_may_solve():
    a, expected = dominant(12), noise(12)
    x, _ = krait.solve(lambda v: krait.solve(a, v, rtol=1e-13)[0], expected)
    assert_close(x, a @ expected)


def test_another_thread_runs_during_a_solve_and_can_interrupt_it():
    """With the GIL held the timer would never fire, and the solve would go on for hours."""
    a = grid(300) - 4.001 * scipy.sparse.eye_array(90000)
    endless = {
        "method": "gmres",
        "precond": "none",
        "rtol": 0,
        "restart": 200,
        "max_iterations": 10**9,
    }
    for work in (
        lambda: krait.solve(a, noise(90000), **endless),
        lambda: krait.eigs(a, 40, method="lanczos"),
        lambda: krait.solve(lambda x: time.sleep(3600), np.ones(3)),
    ):
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with raises(KeyboardInterrupt, ""):
            work()
        assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler


def error_with_threads(precond):
    a, expected = grid(250), noise(62500)
    return abs(krait.solve(a, a @ expected, threads=2, precond=precond)[0] - expected).max()


def test_a_forked_child_solves_after_its_parent():
    assert error_with_threads("amg") < 1e-5
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert max(pool.map_async(error_with_threads, ["amg", "ldl"]).get(120)) < 1e-5


def test_an_expression_takes_its_grids_shape_and_new_operands():
    k, expected = 5 + abs(noise(6, 7)), noise(6, 7)
    op = krait.expression("k * x - c * roll(x, 1, axis=0)", k.shape, k=k, c=2.0)
    assert_close(op @ expected, k * expected - 2 * np.roll(expected, 1, axis=0), 1e-14)
    op.set_operand("c", 1.0)
    assert_close(krait.solve(op, k * expected - np.roll(expected, 1, axis=0))[0], expected)
    assert krait.expression("c * k * x", 4, k=np.ones(4, "f"), c=1j).dtype == np.complex64
    with raises(ValueError, "linear"):
        krait.expression("x * x", 3)


def test_a_batch_reports_on_each_system():
    a, expected = noise(5, 4, 4) + 6 * np.eye(4), noise(5, 4)
    b = np.einsum("kij,kj->ki", a, expected)
    x, reports = krait.solve_batch(a, b)
    assert_close(x, expected)
    assert_close(
        krait.solve_batch(scipy.sparse.csr_array(a[0]), b, values=a.reshape(5, 16))[0], expected
    )
    a[3] = 0
    with raises(krait.NotSolvedError, ".") as caught:
        krait.solve_batch(a, b)
    assert [r.solved for r in reports + caught.exception.report] == [True] * 8 + [False, True]


def test_eigenpairs_are_those_of_lapack():
    a = dominant(40, complex, hermitian=True)
    expected = np.linalg.eigvalsh(a)
    for op in (a, scipy.sparse.csr_array(a), LinearOperator(a.shape, a.dot)):
        values, vectors, _ = krait.eigs(op, 3, which="highest")
        assert_close(values, expected[-3:], 1e-10)
        assert_close(a @ vectors, vectors * values)
    assert_close(krait.eigs(a, 2, mass=2 * np.eye(40))[0], expected[:2] / 2, 1e-10)


def test_the_example_checks_its_own_answers():
    assert runpy.run_path(ROOT / "examples/from_scipy.py")["report"].solved
