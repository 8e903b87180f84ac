"""Rules for the targets that exist only where there is a CUDA toolkit."""

load("@krait_cuda_toolkit//:toolkit.bzl", "ARCHITECTURES", "LIBRARIES", "NVCC")
load(":c.bzl", "c_library")

# Where the plug-in looks for NVRTC if it is not on the path.
NVRTC_DEFINES = ["KR_CUDA_LIBRARIES=\\\"%s\\\"" % LIBRARIES]

def _cuda_objects_impl(ctx):
    includes = cc_common.merge_cc_infos(cc_infos = [d[CcInfo] for d in ctx.attr.deps])
    includes = includes.compilation_context
    objects = []
    for source in ctx.files.srcs:
        output = ctx.actions.declare_file(source.basename + ".pic.o")
        arguments = ctx.actions.args()
        arguments.add_all(["-std=c++17", "-O3", "-lineinfo", "-Xfatbin=-compress-all", "-Werror=all-warnings"])
        arguments.add("-Xcompiler=-fPIC,-fvisibility=hidden,-Wall,-Wextra,-Wconversion,-Werror")
        arguments.add_all(["-gencode=arch=compute_%s,code=sm_%s" % (a, a) for a in ARCHITECTURES])

        # PTX lets the driver compile for GPUs that are newer than the toolkit.
        arguments.add("-gencode=arch=compute_{0},code=compute_{0}".format(ARCHITECTURES[-1]))

        # nvcc names its temporary files after its process id, which is the same in every sandbox.
        arguments.add("--objdir-as-tempdir")
        arguments.add_all(includes.quote_includes, before_each = "-I")
        arguments.add_all(includes.includes, before_each = "-I")
        arguments.add_all(["-c", source, "-o", output])
        ctx.actions.run(
            executable = NVCC,
            arguments = [arguments],
            inputs = depset([source], transitive = [includes.headers]),
            outputs = [output],
            mnemonic = "Nvcc",
            progress_message = "Compiling " + source.short_path,
            use_default_shell_env = True,
        )
        objects.append(output)
    return DefaultInfo(files = depset(objects))

_cuda_objects = rule(
    _cuda_objects_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "srcs": attr.label_list(allow_files = [".cu"]),
    },
)

def cuda_objects(**kwargs):
    """Compiles .cu files into objects for the srcs of a C target."""
    with_cuda(_cuda_objects, **kwargs)

def cuda_folders(name, folders, deps):
    """A library of C and CUDA for each folder, which sees only the folders before it.

    Args:
      name: of a target that has them all.
      folders: from the bottom up.
      deps: what the first depends on.
    """
    for folder in folders:
        headers = native.glob([folder + "/*"], [folder + "/*.c", folder + "/*.cu"], allow_empty = True)
        native.cc_library(name = folder + "_headers", hdrs = headers, deps = deps)
        deps = [folder + "_headers"]
        srcs = native.glob([folder + "/*.c"], allow_empty = True)
        kernels = native.glob([folder + "/*.cu"], allow_empty = True)
        if kernels:
            _cuda_objects(name = folder + "_kernels", srcs = kernels, deps = deps)
            srcs = srcs + [folder + "_kernels"]
        c_library(folder, srcs = srcs, deps = deps)
    native.cc_library(name = name, deps = folders)

def with_cuda(rule, **kwargs):
    """Declares a target only if there is a toolkit."""
    if NVCC:
        rule(**kwargs)

def if_cuda(labels):
    """The labels if there is a toolkit and the build uses it, and otherwise none."""
    if not NVCC:
        return []
    return select({"//tools/bazel:cuda_off": [], "//conditions:default": labels})

def plugin_copy(name):
    """Puts the CUDA plug-in beside this package's programs, where they look for it."""
    with_cuda(
        native.genrule,
        name = name + "_file",
        srcs = ["//kernels/cuda:libkrait_cuda.so"],
        outs = ["libkrait_cuda.so"],
        cmd = "cp $< $@",
    )
    native.filegroup(name = name, srcs = if_cuda([name + "_file"]), visibility = ["//visibility:public"])
