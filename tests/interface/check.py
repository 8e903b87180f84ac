#!/usr/bin/env python3
"""Holds the public interface to interface.txt, which has a fact on each line. It reports in TAP.

Programs rely on each line, so none may go. `bazel run //tests:interface_test -- --record` adds the
new ones. Sizes and offsets are those of 64-bit Linux.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RECORD = Path("tests/interface/interface.txt")
STAND_IN_FOR_MPI = "typedef struct comm *MPI_Comm; typedef int MPI_Fint;\n"


def output_of(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def without_names(parameters):
    parameters = re.sub(r"\(\*\w+\)", "(*)", " ".join(parameters.split()))
    return re.sub(r"(?<=[\w*]) ?(?<=[ *])\w+(?=,|\)|$)", "", parameters)


def declarations(headers):
    for result, name, parameters in re.findall(
        r"^KR_API ([^(]*?)(\w+)\((.*?)\);", headers, re.M | re.S
    ):
        yield f"function {name}({without_names(parameters)}) -> {result.strip()}"
    for result, name, parameters in re.findall(
        r"typedef ([\w *]+)\(\*(\w+)\)\((.*?)\);", headers, re.S
    ):
        yield f"callback {name}({without_names(parameters)}) -> {result.strip()}"


def measurements(headers):
    """Each is some words, and a C expression for the number that follows them."""
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", headers, re.S):
        yield f"struct {name} size", f"sizeof({name})"
        for base, fields in re.findall(r"((?:const )?\w+) ([^;]+);", body):
            for star, field, extent in re.findall(r"(\*?)(\w+)((?:\[\w+\])*)", fields):
                if field != "reserved":
                    words = f"struct {name}.{field} {base}{star}{extent} at"
                    yield words, f"offsetof({name}, {field})"
    for name in re.findall(r"\b(KR_\w+) = ", headers):
        yield f"constant {name}", name
    for name in re.findall(r"#define (KR_(?!API|VISIBLE|VERSION)\w+)", headers):
        yield f"constant {name}", name


def facts_of_c(folder):
    headers = "".join(path.read_text() for path in folder.glob("krait/*.h"))
    headers = re.sub(r"/\*.*?\*/", "", headers, flags=re.S)
    lines = [f'printf("{w} %.0f\\n", (double)({e}));' for w, e in measurements(headers)]
    source = "#include <krait/mpi.h>\n#include <stdio.h>\nint main(void) {" + "\n".join(lines) + "}"
    output_of("gcc", "-xc", "-", f"-I{folder}", "-o", folder / "measure", text=source)
    return {*declarations(headers), *output_of(folder / "measure").splitlines()}


def facts_of_command():
    """The flags include the library's options."""
    for command in re.findall(r"^  (\w+) ", output_of("cli/krait", "--help"), re.M):
        help_text = output_of("cli/krait", command, "--help")
        for flag, value in re.findall(r"^  (-\S+) ?(\S*)", help_text, re.M):
            yield f"flag {command} {flag}"
            if "|" in value:
                yield from (f"flag {command} {flag} {choice}" for choice in value.split("|"))


def facts_of_fortran():
    for module, label in (("krait", "fortran"), ("krait_linalg", "fortran_linalg")):
        for names in re.findall(r"public :: (.*)", Path(f"fortran/{module}.f90.in").read_text()):
            yield from (f"{label} {name}" for name in names.split(", "))


def facts_after(edit=("", "", "")):
    """`edit` replaces some words in a copy of one header."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "krait").mkdir()
        for header in (*Path("include/krait").glob("*.h"), Path("mpi/include/krait/mpi.h")):
            copy = Path(shutil.copyfile(header, folder / "krait" / header.name))
            if header.name == edit[0]:
                copy.write_text(copy.read_text().replace(*edit[1:]))
        (folder / "mpi.h").write_text(STAND_IN_FOR_MPI)
        return facts_of_c(folder)


BREAKS = {
    "a_renamed_function": ("solver.h", "kr_solve(", "kr_solve_system("),
    "a_wider_argument": ("context.h", "int threads", "long threads"),
    "another_result": ("array.h", "int64_t kr_array_size", "int kr_array_size"),
    "a_changed_callback": ("solver.h", "typedef int (*", "typedef void (*"),
    "exchanged_fields": ("solver.h", "lowest, highest", "highest, lowest"),
    "a_field_of_another_type": ("solver.h", "double removed", "int64_t removed"),
    "a_larger_struct": ("solver.h", "reserved[47]", "reserved[48]"),
    "a_renumbered_constant": ("error.h", "KR_WRITE_ERROR = 7", "KR_WRITE_ERROR = 17"),
}


def main():
    present = {*facts_after(), *facts_of_command(), *facts_of_fortran()}
    recorded = set(RECORD.read_text().splitlines())
    if "--record" in sys.argv:
        recorded |= present
        path = os.environ["BUILD_WORKSPACE_DIRECTORY"] / RECORD
        path.write_text("".join(f"{fact}\n" for fact in sorted(recorded)))
    print(*(f"# gone: {fact}\n" for fact in sorted(recorded - present)), end="", sep="")
    print(*(f"# new: {fact}\n" for fact in sorted(present - recorded)), end="", sep="")
    results = {"nothing_has_gone": recorded <= present, "all_is_recorded": present <= recorded}
    in_c = recorded & facts_after()
    for name, edit in BREAKS.items():
        results[f"it_would_find_{name}"] = not in_c <= facts_after(edit)
    for name, holds in results.items():
        print("ok -" if holds else "not ok -", name)
    sys.exit(not all(results.values()))


main()
