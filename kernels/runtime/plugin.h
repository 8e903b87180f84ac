/* CUDA lives in a plug-in, so that programs that never ask for a GPU never load it. */
#ifndef KRAIT_KERNELS_RUNTIME_PLUGIN_H
#define KRAIT_KERNELS_RUNTIME_PLUGIN_H

#include "kernels/backend.h"

/* Opens libkrait_cuda.so on the first successful call, and keeps it open. It is looked for at
   KRAIT_PLUGIN_PATH (the file or its folder) if that is set, and otherwise beside the library or
   program that holds this code, and in ../lib from there. */
kr_status kr_cuda_plugin(const kr_backend **out);

#endif
