"""Finds FFTW, which is optional because it is under the GPL.

FFTW_DEFINES in @krait_fftw//:found.bzl has KR_WITH_FFTW, or is empty. KRAIT_FFTW=on demands it and
KRAIT_FFTW=off leaves it out; otherwise it is used if the compiler finds it.
"""

_PROBE = "#include <fftw3.h>\nint main(void) { fftw_execute(0); fftwf_execute(0); }\n"

def _is_usable(ctx):
    ctx.file("probe.c", _PROBE)
    compiler = ctx.os.environ.get("CC", "gcc")
    return ctx.execute([compiler, "probe.c", "-o", "probe", "-lfftw3", "-lfftw3f"]).return_code == 0

def _fftw_impl(ctx):
    wish = ctx.os.environ.get("KRAIT_FFTW", "")
    if wish not in ["", "on", "off"]:
        fail("KRAIT_FFTW is '%s'; it must be on or off" % wish)
    found = wish != "off" and _is_usable(ctx)
    if wish == "on" and not found:
        fail("FFTW 3, in single and double precision, was not found; install it, or set KRAIT_FFTW=off")
    ctx.file("BUILD", "")
    ctx.file("found.bzl", "FFTW_DEFINES = %s\n" % (["KR_WITH_FFTW"] if found else []))

fftw = repository_rule(_fftw_impl, environ = ["CC", "KRAIT_FFTW", "KRAIT_FFTW_HEADER"], local = True)
