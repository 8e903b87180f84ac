workspace(name = "krait")

load("//tools/bazel:offline.bzl", "offline_repositories")

offline_repositories()

load("//tools/bazel:cuda_toolkit.bzl", "cuda_toolkit")

cuda_toolkit(name = "cuda_toolkit")

load("//tools/bazel:fftw.bzl", "fftw")

fftw(name = "fftw")
