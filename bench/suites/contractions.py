"""The contractions that products.py times."""

from typing import NamedTuple


class Contraction(NamedTuple):
    name: str
    subscripts: str
    extents: dict[str, tuple[int, int]]  # for some letters: on the CPU, and on the GPU
    dtype: str = "float64"

    def shapes(self, on_gpu: bool) -> list[list[int]]:
        extent = {x: both[on_gpu] for letters, both in self.extents.items() for x in letters}
        return [[extent[x] for x in term] for term in self.subscripts.split("->")[0].split(",")]


def both(extent: int) -> tuple[int, int]:
    return extent, extent


CONTRACTIONS = [
    # Tensor-product elements: e counts them, i, j, k their nodes, and a, b, c quadrature points.
    Contraction(
        "quadrilaterals, order 5",
        "ai,bj,eij->eab",
        {"e": (40_000, 10**6), "ij": both(6), "ab": both(8)},
    ),
    Contraction(
        "hexahedra, order 3",
        "ai,bj,ck,eijk->eabc",
        {"e": (20_000, 500_000), "ijk": both(4), "abc": both(5)},
    ),
    Contraction(
        "hexahedra, order 7",
        "ai,bj,ck,eijk->eabc",
        {"e": (2_000, 50_000), "ijk": both(8), "abc": both(10)},
    ),
    Contraction("a derivative, order 7", "bj,eijk->eibk", {"e": (4_000, 100_000), "ijkb": both(8)}),
    Contraction(
        "integration, order 4",
        "ai,bj,ck,eabc,eabc->eijk",
        {"e": (10_000, 200_000), "ijk": both(5), "abc": both(6)},
    ),
    # Matrix product states: a, b, c, d are bonds, s, t, q, r spins, and w, v, u an MPO's bonds.
    Contraction("MPS overlap", "ab,asc,bsd->cd", {"abcd": (256, 2048), "s": both(2)}),
    Contraction(
        "MPO on an MPS", "asb,wvst->awtbv", {"ab": (256, 2048), "st": both(2), "wv": both(5)}
    ),
    Contraction(
        "two-site gate", "asb,btc,stqr->aqrc", {"abc": (128, 1024), "stqr": both(2)}, "complex128"
    ),
    Contraction(
        "two-site DMRG",
        "awc,astb,wvsq,vutr,bud->cqrd",
        {"abcd": (128, 1024), "stqr": both(2), "wvu": both(5)},
    ),
    # Electronic structure.
    Contraction("four-index transform", "pi,qj,pqrs,rk,sl->ijkl", {"pqrsijkl": (48, 128)}),
    Contraction(
        "the same, for MP2",
        "pi,qa,pqrs,rj,sb->iajb",
        {"pqrs": (56, 144), "ij": (8, 20), "ab": (48, 124)},
    ),
    Contraction("exchange matrix", "prqs,rs->pq", {"pqrs": (56, 144)}),
    # Batches of small matrices.
    Contraction(
        "SU(3) links", "bij,bjk->bik", {"b": (200_000, 4 * 10**6), "ijk": both(3)}, "complex128"
    ),
    Contraction(
        "rotated stresses", "bij,bjk,blk->bil", {"b": (200_000, 4 * 10**6), "ijkl": both(3)}
    ),
    Contraction(
        "6 × 6 blocks on vectors", "bij,bj->bi", {"b": (200_000, 4 * 10**6), "ij": both(6)}
    ),
]
