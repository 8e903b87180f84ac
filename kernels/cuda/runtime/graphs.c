/* CUDA graphs, which launch a run of small kernels for the cost of one. */
#include "kernels/cuda/gpu.h"

/* The legacy default stream cannot record, so the work is recorded on another than the context's.
 */
static kr_status record(kr_device *device, kr_status (*enqueue)(const void *arguments),
                        const void *arguments, cudaGraphExec_t *out) {
  cudaStream_t recorder = ((const kr_gpu *)device->state)->idle_stream;
  void *stream = device->stream;
  KR_TRY(kr_cuda_check(cudaStreamBeginCapture(recorder, cudaStreamCaptureModeRelaxed),
                       "to record a graph"));
  device->stream = recorder;
  kr_status status = enqueue(arguments);
  device->stream = stream;

  cudaGraph_t graph = NULL;
  const cudaError_t ending = cudaStreamEndCapture(recorder, &graph);
  if (status == KR_OK) {
    status = kr_cuda_check(ending ? ending : cudaGraphInstantiateWithFlags(out, graph, 0),
                           "to record a graph");
  }
  if (graph) {
    (void)cudaGraphDestroy(graph);
  }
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
