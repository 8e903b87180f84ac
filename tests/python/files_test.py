"""Files that NumPy and SciPy write."""

import ctypes.util
import subprocess
import unittest
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse
from systems import ROOT, assert_close, dominant, noise, raises, warns

import krait


def need_matio():
    if not ctypes.util.find_library("matio"):
        raise unittest.SkipTest("there is no matio")


def test_npy_in_any_dtype_order_and_version():
    for dtype in ("?", "i1", ">i2", "u4", "i8", "f4", ">f8", "c8", ">c16"):
        for order in "CF":
            for version in ((1, 0), (2, 0), (3, 0)):
                values = 9 * noise(4, 3, dtype=complex if "c" in dtype else float)
                a = np.array(abs(values) if "u" in dtype else values, dtype, order=order)
                with open("a", "wb") as file:
                    np.lib.format.write_array(file, a, version)
                assert np.array_equal(krait.read("a")[0], a), dtype


def test_npz_in_every_sparse_format():
    for dtype in (float, complex):
        a = dominant(12, dtype)[:, :9]
        stored = [scipy.sparse.csr_array(a).asformat(f) for f in ("csr", "csc", "coo", "dia")]
        for matrix in [*stored, stored[0].tobsr((2, 3))]:
            for compressed in (False, True):
                scipy.sparse.save_npz("a.npz", matrix, compressed)
                assert np.array_equal(krait.read("a.npz")[0].toarray(), a), matrix.format


def test_variables_are_chosen_by_their_usual_names_or_by_an_option():
    need_matio()
    a, b = dominant(6, complex), noise(6)
    for save, path in ((lambda p, v: np.savez(p, **v), "v.npz"), (scipy.io.savemat, "v.mat")):
        save(path, {"x": -b, "M": a.T, "K": a, "f": b, "title": "beam", "tol": 1e-6})
        found = krait.read(path)
        assert np.array_equal(found[0], a) and np.array_equal(found[1].ravel(), b)
        assert np.array_equal(krait.read(path, role="mass")[0], a.T)
        save(path, {"S": a, "T": a.T, "x": b})
        with raises(ValueError, "it holds S, T; name one with --variable"):
            krait.read(path)
        with warns(UserWarning, "it also holds x"):
            assert krait.read(path, variable="T")[1] is None


def test_matlabs_sparse_matrices_and_structs():
    need_matio()
    for dtype in (float, complex, bool):
        a = dominant(9, complex if dtype is complex else float).astype(dtype)
        for compressed in (False, True):
            problem = {
                "name": "p",
                "A": scipy.sparse.csc_array(a),
                "b": np.arange(9, dtype="i2")[:, None],
            }
            scipy.io.savemat("p.mat", {"Problem": problem}, do_compression=compressed)
            matrix, b = krait.read("p.mat")
            assert np.array_equal(matrix.toarray(), a) and np.array_equal(b, np.arange(9))


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_nothing_is_unpickled_and_damage_is_noticed():
    need_matio()
    np.save("a.npy", np.array([Trap()]))
    np.savez("a.npz", A=np.array([Trap()]))
    for path in ("a.npy", "a.npz"):
        with raises(ValueError, "pickled"):
            krait.read(path)
    assert not Path("sprung").exists()

    a = dominant(8)
    np.save("a.npy", a)
    scipy.sparse.save_npz("a.npz", scipy.sparse.csr_array(a))
    scipy.io.savemat("a.mat", {"A": a})
    for path in map(Path, ("a.npy", "a.npz", "a.mat")):
        path.write_bytes(path.read_bytes()[:400])
        with raises(ValueError, "cut short"):
            krait.read(path)
    np.save("a.npy", [1, np.nan])
    with raises(ValueError, "row 2 .* not finite"):
        krait.read("a.npy")
    np.savez("a.npz", format="csr", shape=[2, 2], indptr=[0, 1, 1], indices=[2], data=[1.0])
    with raises(ValueError, "outside its 2x2"):
        krait.read("a.npz")


def test_the_command_writes_npy_and_refuses_other_suffixes_before_it_reads():
    need_matio()
    a, expected = dominant(7), noise(7, 2, dtype=complex)
    for x in (expected, expected.real[:, 0]):
        scipy.io.savemat("ab.mat", {"A": a, "b": a @ x})
        subprocess.run(
            [ROOT / "cli/krait", "solve", "ab.mat", "-o", "x.npy"], check=True, capture_output=True
        )
        assert_close(np.load("x.npy"), x)
    refusal = subprocess.run(
        [ROOT / "cli/krait", "solve", "missing", "-o", "x.mat"], capture_output=True, text=True
    )
    assert refusal.returncode == 2 and "writes only Matrix Market" in refusal.stderr
