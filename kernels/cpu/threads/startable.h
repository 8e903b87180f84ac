/* libgomp ends the process if it cannot start a thread, as under `ulimit -v` or `ulimit -u`. */
#ifndef KRAIT_KERNELS_CPU_THREADS_STARTABLE_H
#define KRAIT_KERNELS_CPU_THREADS_STARTABLE_H

/* How many of a team of `wanted`, which counts the calling thread, the process has room for. */
int kr_startable_threads(int wanted);

#endif
