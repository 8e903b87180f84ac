"""C targets with the project's compiler flags."""

COPTS = [
    "-D_GNU_SOURCE",
    "-fvisibility=hidden",
    "-Wall",
    "-Wextra",
    "-Wconversion",
    "-Wshadow",
    "-Wstrict-prototypes",
    "-Wmissing-prototypes",
    "-Werror",
]

def c_library(name, copts = [], **kwargs):
    """A static library that is linked whole, so that libkrait.so holds every public function."""
    native.cc_library(
        name = name,
        copts = COPTS + copts,
        alwayslink = True,
        linkstatic = True,
        **kwargs
    )

def c_binary(name, copts = [], **kwargs):
    """A program or a shared library."""
    native.cc_binary(name = name, copts = COPTS + copts, **kwargs)
