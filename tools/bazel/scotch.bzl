"""The part of the system's Scotch that linalg/ordering/scotch.c uses, as one private object."""

_CALLED = [
    "SCOTCH_contextBindGraph",
    "SCOTCH_contextExit",
    "SCOTCH_contextInit",
    "SCOTCH_contextRandomClone",
    "SCOTCH_contextRandomSeed",
    "SCOTCH_contextThreadSpawn",
    "SCOTCH_graphBuild",
    "SCOTCH_graphInit",
    "SCOTCH_graphOrder",
    "SCOTCH_graphPart",
    "SCOTCH_stratGraphOrder",
    "SCOTCH_stratInit",
]

# scotch.c supplies these, so that Scotch prints nothing and never sees an allocation fail.
_REPLACED = {
    "SCOTCH_errorPrint": "kr_scotch_print",
    "SCOTCH_errorPrintW": "kr_scotch_warn",
    "free": "kr_scotch_free",
    "malloc": "kr_scotch_malloc",
    "realloc": "kr_scotch_realloc",
}

def scotch_library(name):
    """Its other names are local, so a program can link a Scotch of its own.

    Args:
      name: of the cc_library.
    """
    link = ["ld -r -o $@"] + ["-u " + symbol for symbol in _CALLED]
    rename = ["objcopy $@"] + ["--keep-global-symbol=" + symbol for symbol in _CALLED]
    rename += ["--redefine-sym %s=%s" % pair for pair in _REPLACED.items()]
    native.genrule(
        name = name + "_object",
        outs = [name + ".o"],
        cmd = " ".join(link + ['"$$(gcc -print-file-name=libscotch.a)" &&'] + rename),
    )
    native.cc_library(name = name, srcs = [name + ".o"], linkstatic = True, alwayslink = True)
