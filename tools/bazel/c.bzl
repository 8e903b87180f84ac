"""C targets with the project's compiler flags."""

COPTS = [
    "-D_GNU_SOURCE",
    "-fvisibility=hidden",
]

_WARNINGS = [
    "-Wall",
    "-Wextra",
    "-Wconversion",
    "-Wshadow",
    "-Wstrict-prototypes",
    "-Wmissing-prototypes",
    "-Werror",
]

def _flags(copts):
    """Another workspace has none of Krait's .bazelrc, and no use for its warnings."""
    if native.repository_name() == "@":
        return COPTS + _WARNINGS + copts
    return COPTS + ["-std=gnu11", "-O2"] + copts

def c_library(name, copts = [], complex_srcs = [], deps = [], **kwargs):
    """A static library that is linked whole, so that libkrait.so holds every public function.

    Args:
      name: its name.
      copts: flags beyond the project's.
      complex_srcs: those of its sources that are compiled a second time, with KR_COMPLEX.
      deps: what it depends on.
      **kwargs: as for cc_library.
    """
    whole = {"alwayslink": True, "linkstatic": True}
    if complex_srcs:
        native.cc_library(
            name = name + "_complex",
            srcs = complex_srcs + kwargs["hdrs"],
            copts = _flags(copts) + ["-DKR_COMPLEX"],
            deps = deps,
            **whole
        )
        deps = deps + [name + "_complex"]
    native.cc_library(name = name, copts = _flags(copts), deps = deps, **dict(whole, **kwargs))

def c_folders(name, folders, deps, complex_srcs = [], copts = [], exclude = [], **kwargs):
    """A library for each folder of a package, which sees only the folders before it.

    Args:
      name: of the library of the package's own files, which comes last.
      folders: from the bottom up.
      deps: what the first depends on.
      complex_srcs: as for c_library, of any folder.
      copts: flags beyond the project's.
      exclude: sources that other targets compile.
      **kwargs: for the last library.
    """
    for folder in folders:
        c_library(
            name = folder,
            srcs = native.glob([folder + "/*.c"], exclude),
            hdrs = native.glob([folder + "/*.h", folder + "/*.inc"], allow_empty = True),
            complex_srcs = [path for path in complex_srcs if path.rpartition("/")[0] == folder],
            copts = copts,
            deps = deps,
        )
        deps = [":" + folder]
    own = {"srcs": native.glob(["*.c"], exclude), "hdrs": native.glob(["*.h"])}
    c_library(name, copts, deps = deps, **dict(own, **kwargs))

def c_binary(name, copts = [], **kwargs):
    """A program or a shared library."""
    native.cc_binary(name = name, copts = _flags(copts), **kwargs)

def _archive_impl(ctx):
    inputs = ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
    parts = [a.pic_static_library or a.static_library for i in inputs for a in i.libraries]
    output = ctx.actions.declare_file(ctx.attr.out)
    ctx.actions.run_shell(
        inputs = parts,
        outputs = [output],
        arguments = [output.path] + [part.path for part in parts],
        command = 'ld -r -o "${1%.a}.o" --whole-archive "${@:2}" && ' +
                  'objcopy --localize-hidden --wildcard --keep-global-symbol="kr_*" "${1%.a}.o" && ' +
                  'ar rcsD "$1" "${1%.a}.o" && rm "${1%.a}.o"',
        mnemonic = "Archive",
        use_default_shell_env = True,
    )
    return DefaultInfo(files = depset([output]))

c_archive = rule(
    _archive_impl,
    doc = "A library and all its parts as one object, in which only the public names are global.",
    attrs = {
        "library": attr.label(providers = [CcInfo]),
        "out": attr.string(),
    },
)
