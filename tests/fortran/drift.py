#!/usr/bin/env python3
"""Holds the Fortran modules to the C headers: each function has a Fortran form, and the generated
bindings, as gfortran reads them, agree with C. It reports in TAP.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

PATHS = [*sorted(Path("include/krait").glob("*.h")), Path("mpi/include/krait/mpi.h")]
HEADERS = "".join(path.read_text() for path in PATHS)
HEADERS = re.sub(r"/\*.*?\*/", "", HEADERS, flags=re.S)
ENUMS = {
    name: body for body, name in re.findall(r"typedef enum \w+ \{(.*?)\} (\w+);", HEADERS, re.S)
}

# Besides these, a Fortran program makes its result and so needs no function that ends in _new.
WITHOUT_A_FORM = {
    "Fortran has another way": r"kr_(solve|eigs|operator_expression|mpi_context_create)"
    r"|kr_array_(wrap|data|size|copy)",
    "they are keywords": r"kr_solver_set_(tolerances|max_iterations|shift|guess|pinv)",
    "they serve front ends": r"kr_(eigen_)?option(_at|s_check)|kr_path_check_\w+|kr_text_write"
    r"|kr_solver_get_shift|kr_device_estimate|kr_dtype_name",
}
ALIASES = {
    "int32_t": "int",
    "int64_t": "long",
    "size_t": "long",
    "MPI_Fint": "int",
    **dict.fromkeys(ENUMS, "int"),
}


def run(command, text, folder):
    return subprocess.run(command, input=text, cwd=folder, capture_output=True, text=True)


def type_of(declaration):
    """Its base and its number of stars, without the name or const."""
    if "(*" in declaration or re.match(r"\s*kr_\w+_fn ", declaration):
        return ("function", 1)
    words = [w for w in re.findall(r"\w+", declaration) if w != "const"]
    base = re.sub(r"^c_", "kr_", words[0])
    return (ALIASES.get(base, base), declaration.count("*"))


def agrees(ours, theirs):
    """type(c_ptr) stands for any pointer."""
    return ours == theirs or (ours[0] == "void" and 0 < ours[1] <= theirs[1])


def functions_in(text):
    text = re.sub(r"\w+ \(\*(\w+)\) ?\([^()]*\)(?=[,)])", r"kr_any_fn \1", text)
    found = {}
    for result, name, arguments in re.findall(
        r"^([\w *]+?)\b(kr_\w+) ?\(([^()]*)\);", text.replace("KR_API", ""), re.M
    ):
        listed = [a for a in arguments.split(",") if a.strip() not in ("", "void")]
        found[name] = [
            (type_of(a), re.findall(r"\w+", a)[-1]) for a in [result + "result", *listed]
        ]
    return found


def function_faults(prototypes, headers):
    theirs, ours = functions_in(headers), functions_in(prototypes)
    exceptions = re.compile("|".join([r"\w+_new", *WITHOUT_A_FORM.values()]))
    for name, other in theirs.items():
        own = ours.get(name)
        if (own is None) != bool(exceptions.fullmatch(name)):
            yield f"{name} has {'a Fortran form, yet is listed' if own else 'no Fortran form'}"
        elif own:
            same = (agrees(a[0], b[0]) and a[1] == b[1] for a, b in zip(own, other, strict=False))
            if len(own) != len(other) or not all(same):
                yield f"{name} is {own} in Fortran, and {other} in C"


def struct_claims(structs):
    for name, body in structs:
        yield f"sizeof(c_{name}) == sizeof(kr_{name})"
        fields = re.findall(r"(\w+)(\[\d+\])*;", body)
        theirs = re.search(rf"typedef struct kr_{name} {{(.*?)}}", HEADERS, re.S)[1]
        yield f"{len(fields)} == {len(re.findall('[,;]', theirs))} && sizeof(kr_{name})"
        for field, is_array in fields:
            pair = [f"((struct {side}_{name} *)0)->{field}" for side in ("c", "kr")]
            yield f"offsetof(c_{name}, {field}) == offsetof(kr_{name}, {field})"
            yield "sizeof({}) == sizeof({})".format(*pair)
            if not is_array:
                yield "__builtin_classify_type({}) == __builtin_classify_type({})".format(*pair)


def constant_claims(source):
    ours = dict(re.findall(r"parameter :: (KR_\w+?)(?:_FORWARD)? = (\d+)", source))
    yield from (f"{name} == {value}" for name, value in ours.items())
    members = set(re.findall(r"KR_\w+", "".join(ENUMS.values())))
    yield from (f'!sizeof("{name} is missing")' for name in members - ours.keys())


def faults_in(source, headers=HEADERS):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "api.f90").write_text(source)
        listed = run(["gfortran", "-fc-prototypes", "-fsyntax-only", "api.f90"], "", folder)
        listed.check_returncode()
        structs = re.findall(r"typedef struct c_(\w+) \{(.*?)\}", listed.stdout, re.S)

        # One that holds another comes after it.
        structs.sort(key=lambda struct: "c_" in struct[1])
        lines = ["#include <krait/krait.h>"]
        lines += [f"typedef struct c_{name} {{{body}}} c_{name};" for name, body in structs]
        claims = [*struct_claims(structs), *constant_claims(source)]
        lines += [f'_Static_assert({c}, "{c.replace(chr(34), "")}");' for c in claims]
        compiler = ["gcc", "-fsyntax-only", f"-I{Path('include').resolve()}", "-xc", "-"]
        errors = re.findall(r"error: (.*)", run(compiler, "\n".join(lines), folder).stderr)
    return [*errors, *function_faults(listed.stdout, headers)]


MISTAKES = {
    "a_wrong_constant": ("KR_STAGNATED = 10", "KR_STAGNATED = 12"),
    "a_missing_constant": ("KR_BREAKDOWN = 11", "OTHER = 11"),
    "a_field_of_another_type": ("real(c_double) :: fill", "integer(c_int64_t) :: fill"),
    "a_short_reserve": ("reserved(47)", "reserved(46)"),
    "a_narrow_argument": ("integer(c_int64_t), value :: column", "integer(c_int), value :: column"),
    "a_reference_for_a_value": ("integer(c_int), value :: threads", "integer(c_int) :: threads"),
}


def bindings():
    """The declarations of the two generated modules, as one."""
    core, mpi = (Path(f"fortran/{name}.f90").read_text() for name in ("krait", "krait_mpi"))
    core = re.search(r"^module krait_c_api.*?end interface\n", core, re.M | re.S)[0]
    mpi = re.search(r"^  interface.*?end interface\n", mpi, re.M | re.S)[0]
    return core.replace("use krait_kinds", "") + mpi + "end module\n"


def main():
    source = bindings()
    faults = faults_in(source)
    print(*(f"# {fault}\n" for fault in faults), end="", sep="")
    results = {"the_module_agrees_with_the_headers": not faults}
    for name, (old, new) in MISTAKES.items():
        results[f"it_would_find_{name}"] = len(faults_in(source.replace(old, new))) > len(faults)
    grown = HEADERS + "KR_API kr_status kr_novelty(int count);\n"
    results["it_would_find_a_new_function"] = len(faults_in(source, grown)) > len(faults)
    for name, holds in results.items():
        print("ok -" if holds else "not ok -", name)
    sys.exit(not all(results.values()))


main()
