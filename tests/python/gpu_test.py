"""CuPy's and PyTorch's arrays. Where the library or a GPU is missing, a test is skipped."""

import importlib
import unittest

import numpy as np
from systems import assert_close, dominant, grid, noise, raises

import krait
import krait.linalg


def imported(name):
    try:
        krait.as_operator(np.eye(1), device="cuda")
        return importlib.import_module(name)
    except (ImportError, krait.DeviceError) as reason:
        raise unittest.SkipTest(type(reason).__name__) from None


def test_cupy_arrays_stay_on_the_gpu():
    cupy, sparse = imported("cupy"), imported("cupyx.scipy.sparse")
    a, expected = grid(80), noise(6400)
    on_gpu, b = sparse.csr_matrix(a), cupy.asarray(np.repeat(a @ expected, 2))[::2]
    for op, options in (
        (on_gpu, {"precond": "amg"}),
        (on_gpu, {"precond": "ldl"}),
        (a, {}),
        (on_gpu.dot, {"symmetry": "hermitian"}),
    ):
        x, _ = krait.solve(op, b, **options)
        assert isinstance(x, cupy.ndarray)
        assert_close(x.get(), expected, 1e-5)
    assert_close(krait.solve(a, a @ expected, device="cuda")[0], expected, 1e-5)
    assert_close(krait.linalg.cg(on_gpu, b, rtol=1e-10)[0].get(), expected)
    values, vectors, _ = krait.eigs(on_gpu, 1)
    assert_close(values.get(), np.array([8 * np.sin(np.pi / 162) ** 2]))
    assert isinstance(vectors, cupy.ndarray)
    op = krait.expression("k * x - roll(x, 1)", 6400, k=cupy.full(6400, 3.0))
    assert_close(
        krait.solve(op, cupy.asarray(3 * expected - np.roll(expected, 1)))[0].get(), expected
    )
    with raises(ZeroDivisionError, ""):
        krait.solve(lambda x: 1 / 0, b)


def test_work_waits_for_the_callers_stream():
    """b is written only after a long kernel, on a stream that no other waits for."""
    cupy = imported("cupy")
    a, expected = grid(40), noise(1600)
    solver, right = krait.Solver(a, device="cuda"), cupy.asarray(a @ expected)
    delay = cupy.RawKernel(
        'extern "C" __global__ void delay() {'
        "  for (long long t = clock64(); clock64() - t < 300000000;) {} }",
        "delay",
    )
    for stream in (cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream.null):
        with stream:
            b = cupy.zeros(1600)
            delay((1,), (1,), ())
            b += right
            assert_close(solver.solve(b)[0].get(), expected, 1e-5)


def test_torch_tensors_on_either_device():
    torch = imported("torch")
    a, expected = dominant(30, complex), noise(30, dtype=complex)
    for device in ("cpu", "cuda"):
        with torch.cuda.stream(torch.cuda.Stream()):
            matrix = torch.tensor(a, device=device)
            b = torch.tensor((a @ expected).conj(), device=device, requires_grad=True).conj()
            for op in (matrix, matrix.to_sparse_csr(), matrix.mv):
                x, _ = krait.solve(op, b)
                assert x.device.type == device
                assert_close(x.cpu().numpy(), expected)
            x, _ = krait.solve_batch(matrix.expand(4, 30, 30), b.expand(4, 30))
            assert_close(x[3].cpu().numpy(), expected)
