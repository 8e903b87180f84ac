"""Large model problems, as sorted CSR matrices. Each is the same on every call."""

from typing import Any

import numpy as np
import scipy.sparse
import scipy.spatial


def laplacian(size: int, first: Any, second: Any, weights: Any) -> Any:
    """Of the graph with these weighted edges."""
    ends = first.astype(np.int32), second.astype(np.int32)
    edges = scipy.sparse.coo_array((weights, ends), (size, size)).tocsr()
    edges = edges + edges.T
    return (scipy.sparse.diags_array(edges.sum(axis=1)) - edges).tocsr()


def shifted(a: Any, shift: float) -> Any:
    return (a - shift * scipy.sparse.eye_array(a.shape[0])).tocsr().sorted_indices()


def cube(side: int, spread: float) -> Any:
    """Seven points, fixed at the walls. The logarithms of the coefficients have this deviation."""
    random = np.random.default_rng(1)
    diagonal = np.zeros((side,) * 3)
    bands, offsets = [], []
    for axis in range(3):
        faces = np.moveaxis(random.lognormal(0, spread, (side + 1, side, side)), 0, axis)
        diagonal += np.delete(faces, 0, axis) + np.delete(faces, -1, axis)
        inner = np.delete(faces, 0, axis)
        np.moveaxis(inner, axis, 0)[-1] = 0
        step = side ** (2 - axis)
        bands += 2 * [-inner.ravel()[:-step]]
        offsets += [step, -step]
    return scipy.sparse.diags_array([diagonal.ravel(), *bands], offsets=[0, *offsets], format="csr")


def triangles(side: int) -> Any:
    """Linear elements, by the cotangent formula, on a jittered square with fixed edges."""
    points = np.indices((side, side), float).reshape(2, -1).T
    is_inner = np.all((points > 0) & (points < side - 1), axis=1)
    points[is_inner] += np.random.default_rng(1).uniform(-0.4, 0.4, (is_inner.sum(), 2))
    cells = scipy.spatial.Delaunay(points).simplices
    apex, first, second = (np.roll(cells, k, axis=1).ravel() for k in range(3))
    z = points @ [1, 1j]
    corner = np.conj(z[first] - z[apex]) * (z[second] - z[apex])
    a = laplacian(side**2, first, second, corner.real / abs(corner.imag) / 2)
    return a[np.flatnonzero(is_inner)][:, np.flatnonzero(is_inner)].sorted_indices()


def chain_with_hubs(length: int) -> Any:
    """Each node is also tied to one of sqrt(length) / 3 hubs."""
    nodes, hubs = np.arange(length), int(length**0.5 / 3)
    first = np.concatenate([nodes[1:], nodes])
    ties = length + np.random.default_rng(1).integers(hubs, size=length)
    second = np.concatenate([nodes[:-1], ties])
    return shifted(laplacian(length + hubs, first, second, np.ones(first.size)), -1e-3)


def heisenberg(sites: int) -> Any:
    """A ring of spins 1/2, in the states with half of them up."""
    states = np.arange(1 << sites, dtype=np.int32)
    states = states[sum(states >> site & 1 for site in range(sites)) == sites // 2]
    diagonal = np.zeros(states.size)
    rows, columns = [], []
    for site in range(sites):
        neighbour = (site + 1) % sites
        differs = (states >> site ^ states >> neighbour) & 1 == 1
        diagonal += np.where(differs, -0.25, 0.25)
        rows.append(np.flatnonzero(differs).astype(np.int32))
        flipped = states[differs] ^ (1 << site | 1 << neighbour)
        columns.append(np.searchsorted(states, flipped).astype(np.int32))
    places = np.concatenate(rows), np.concatenate(columns)
    flips = scipy.sparse.coo_array((np.full(places[0].size, 0.5), places), 2 * diagonal.shape)
    return (flips + scipy.sparse.diags_array(diagonal)).tocsr().sorted_indices()
