/* CUDA graphs, which launch a run of small kernels for the cost of one.

   A graph is built a node at a time, by `launch` in launch.cuh. Capturing a stream would make any
   other thread's cudaDeviceSynchronize fail meanwhile. */
#include "kernels/cuda/gpu.h"

static kr_status record(kr_device *device, kr_status (*enqueue)(const void *arguments),
                        const void *arguments, cudaGraphExec_t *out) {
  kr_gpu *gpu = device->state;
  KR_TRY(kr_cuda_check(cudaGraphCreate(&gpu->recording, 0), "to record a graph"));
  gpu->last_node = NULL;
  kr_status status = enqueue(arguments);
  if (status == KR_OK) {
    status =
        kr_cuda_check(cudaGraphInstantiateWithFlags(out, gpu->recording, 0), "to record a graph");
  }
  (void)cudaGraphDestroy(gpu->recording);
  gpu->recording = NULL;
  return status;
}

/* A stream that the caller is recording cannot launch a graph, and has no need to. */
kr_status kr_cuda_replay(kr_device *device, kr_status (*enqueue)(const void *arguments),
                         const void *arguments, void **graph) {
  enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  KR_TRY(KR_ON_DEVICE(device, "to examine its stream",
                      cudaStreamIsCapturing(device->stream, &capture)));
  if (capture != cudaStreamCaptureStatusNone) {
    return enqueue(arguments);
  }
  cudaGraphExec_t recorded = *graph;
  KR_TRY(recorded ? KR_OK : KR_WITH_DEVICE(device, record(device, enqueue, arguments, &recorded)));
  *graph = recorded;
  return KR_ON_DEVICE(device, "to launch a graph", cudaGraphLaunch(recorded, device->stream));
}

void kr_cuda_release_graph(kr_device *device, void *graph) {
  (void)KR_WITH_DEVICE(device, cudaGraphExecDestroy(graph)); /* its launches still finish */
}
