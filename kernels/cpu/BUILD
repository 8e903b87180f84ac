load("@krait_fftw//:found.bzl", "FFTW_DEFINES")
load("//tools/bazel:c.bzl", "c_folders", "c_library")

ISA_FLAGS = {
    "portable": [],
    "avx2": [
        "-mavx2",
        "-mf16c",
        "-mfma",
    ],
    "avx512": [
        "-mavx512f",
        "-mavx512bw",
        "-mavx512dq",
        "-mf16c",
        "-mavx512vl",
        "-mfma",
        "-mprefer-vector-width=512",
    ],
}

# Each precision, and its size.
REALS = {
    "float": 4,
    "double": 8,
}

# The dtypes of operators.
SCALARS = {
    "f32": ["KR_REAL=float"],
    "f64": ["KR_REAL=double"],
    "c64": [
        "KR_REAL=float",
        "KR_COMPLEX",
    ],
    "c128": [
        "KR_REAL=double",
        "KR_COMPLEX",
    ],
}

# Each dtype's suffix, and its kind.
DTYPES = {
    "b8": "BOOLEAN",
    "i8": "INTEGER",
    "i16": "INTEGER",
    "i32": "INTEGER",
    "i64": "INTEGER",
    "u8": "INTEGER",
    "u16": "INTEGER",
    "u32": "INTEGER",
    "u64": "INTEGER",
    "f16": "HALF",
    "f32": "REAL",
    "f64": "REAL",
    "c64": "COMPLEX",
    "c128": "COMPLEX",
}

# The loops of ufuncs: one source, compiled for each instruction set and dtype.
[
    c_library(
        name = "elements_%s_%s" % (isa, suffix),
        srcs = [
            "elements/loops.c",
            "elements/loops.h",
        ],
        copts = [
            "-O3",
            # Rounding is as in NumPy and on the GPU.
            "-ffp-contract=off",
            # Nothing reads errno or the floating-point flags, and they would stop vectorisation.
            "-fno-math-errno",
            "-fno-trapping-math",
            # So would the branches of && and ||, which clang suggests.
            "-Wno-bitwise-instead-of-logical",
        ] + select({
            "//tools/bazel:x86_64": flags,
            "//conditions:default": [],
        }),
        local_defines = [
            "KR_SUFFIX=" + suffix,
            "KR_IS_" + kind,
            "KR_ELEMENT_LOOPS=kr_%s_%s" % (isa, suffix),
        ],
        textual_hdrs = glob(["elements/*.inc"]),
        deps = [
            "//kernels:backend",
            "//kernels:elements",
        ],
    )
    for isa, flags in ISA_FLAGS.items()
    for suffix, kind in DTYPES.items()
]

# The loops of solvers: one source, compiled for each instruction set and precision.
[
    c_library(
        name = "loops_%s_%s" % (isa, real),
        srcs = [
            "loops.c",
            "loops.h",
            "simd.h",
            "threads/parallel.h",
        ],
        copts = [
            "-O3",
            # Otherwise a short loop's speed varies by 15% with where the linker puts it.
            "-falign-functions=64",
            "-falign-loops=32",
        ] + select({
            "//tools/bazel:x86_64": flags,
            "//conditions:default": [],
        }),
        local_defines = [
            "KR_REAL=" + real,
            "KR_LOOPS=kr_loops_%s_%s" % (isa, real),
        ],
        textual_hdrs = ["pack.inc"] + glob([
            "krylov/*.inc",
            "sparse/*.inc",
            "vectors/*.inc",
        ]),
        deps = ["//kernels:backend"],
    )
    for isa, flags in ISA_FLAGS.items()
    for real in REALS
]

# Likewise the loops of contractions.
[
    c_library(
        name = "tiles_%s_%s" % (isa, real),
        srcs = [
            "dense/tiles.c",
            "dense/tiles.h",
            "simd.h",
        ],
        # Left to itself, GCC keeps pairs of pointers in the registers that the sums need.
        copts = [
            "-fno-tree-vectorize",
            "-fno-tree-slp-vectorize",
        ] + select({
            "//tools/bazel:x86_64": flags,
            "//conditions:default": [],
        }),
        local_defines = [
            "KR_REAL=" + real,
            "KR_REAL_BYTES=%d" % size,
            "KR_TILES=kr_tiles_%s_%s" % (isa, real),
        ],
        textual_hdrs = glob(["dense/*tile.inc"]),
        deps = ["//kernels:backend"],
    )
    for isa, flags in ISA_FLAGS.items()
    for real, size in REALS.items()
]

# Likewise the dense work of multifrontal factorisations, for each dtype.
[
    c_library(
        name = "fronts_%s_%s" % (isa, suffix),
        srcs = [
            "dense/libraries.h",
            "fronts/fronts.c",
            "simd.h",
        ],
        copts = [
            "-O3",
            "-fopenmp-simd",
            "-fno-math-errno",
        ] + select({
            "//tools/bazel:x86_64": flags,
            "//conditions:default": [],
        }),
        local_defines = defines + ["KR_FRONTS=kr_fronts_%s_%s" % (isa, suffix)],
        textual_hdrs = ["pack.inc"] + glob(["fronts/*.inc"]),
        deps = ["//kernels:backend"],
    )
    for isa, flags in ISA_FLAGS.items()
    for suffix, defines in SCALARS.items()
]

# Likewise the solves of a batch's members.
[
    c_library(
        name = "members_%s_%s" % (isa, suffix),
        srcs = [
            "batch/members.c",
            "batch/members.h",
            "simd.h",
        ],
        copts = ["-fno-math-errno"] + select({
            "//tools/bazel:x86_64": flags,
            "//conditions:default": [],
        }),
        local_defines = defines + ["KR_MEMBERS=kr_members_%s_%s" % (isa, suffix)],
        textual_hdrs = ["pack.inc"],
        deps = ["//kernels:backend"],
    )
    for isa, flags in ISA_FLAGS.items()
    for suffix, defines in SCALARS.items()
]

# The tables of those loops, which all the folders use.
cc_library(
    name = "tables",
    hdrs = [
        "batch/members.h",
        "cpu.h",
        "elements/loops.h",
        "loops.h",
    ],
    deps = ["//kernels:backend"] + [
        ":%s_%s_%s" % (kind, isa, real)
        for kind in ("loops", "tiles")
        for isa in ISA_FLAGS
        for real in REALS
    ] + [
        ":elements_%s_%s" % (isa, suffix)
        for isa in ISA_FLAGS
        for suffix in DTYPES
    ] + [
        ":%s_%s_%s" % (kind, isa, suffix)
        for kind in ("fronts", "members")
        for isa in ISA_FLAGS
        for suffix in SCALARS
    ],
)

c_folders(
    name = "cpu",
    complex_srcs = [
        "setup/items.c",
        "setup/spgemm.c",
    ],
    copts = [
        "-O3",
        "-fopenmp",
        # As for the ufuncs, so that the set-up's loops can be vectorised.
        "-fno-math-errno",
        "-fno-trapping-math",
    ] + ["-D" + define for define in FFTW_DEFINES],
    exclude = [
        "dense/tiles.c",
        "loops.c",
    ],
    # do not sort
    folders = [
        "threads",
        "sparse",
        "setup",
        "krylov",
        "interpreter",
        "dense",
    ],
    linkopts = [
        "-fopenmp",
        "-ldl",
    ],
    visibility = ["//kernels:__pkg__"],
    deps = [
        ":tables",
        "//kernels:setup",
    ],
)
