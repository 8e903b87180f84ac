"""binary_seeds.py FOLDER: writes small files of the binary formats for the fuzzer."""

import os
import struct
import sys

import numpy as np
import scipy.sparse

os.chdir(sys.argv[1])
a = np.array([[4, 1j], [0, 2]])
np.save("array.npy", a)
np.savez("variables.npz", A=a.real, b=[1, 2])
for name in ("csr", "coo", "dia", "bsr"):
    scipy.sparse.save_npz(f"{name}.npz", scipy.sparse.csr_array(a).asformat(name), False)
with open("system.petsc", "wb") as file:
    file.write(struct.pack(">9i3d2i2d", 1211216, 2, 2, 3, 2, 1, 0, 1, 1, 4, 1, 2, 1211214, 2, 5, 6))
