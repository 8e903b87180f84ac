#include <omp.h>
#include <stdlib.h>

#include "kernels/runtime/collectives.h"
#include "tests/mpi/ranks/systems.h"

/* A stand-in for a CUDA-aware MPI. It copies a device's messages on a stream of its own, so it sees
   stale data if Krait has not waited for its kernels. */
static struct {
  kr_transport plain;
  kr_context *copier;
  kr_message staged[16], given[16];
  int pending, device_messages;
} aware;

static bool is_on_device(kr_message m) {
  return KR_BACKEND(context, memory.check_address, m.data) == KR_OK;
}

static kr_message stage(kr_message m) {
  aware.device_messages++;
  return (kr_message){m.rank, scratch(m.bytes, 1), m.bytes};
}

static kr_status send_aware(void *link, kr_message m) {
  if (!is_on_device(m)) {
    return aware.plain.send(link, m);
  }
  const kr_message staged = stage(m);
  OK(KR_BACKEND(aware.copier, memory.download, m.data, m.bytes, staged.data));
  return aware.plain.send(link, staged);
}

static kr_status receive_aware(void *link, kr_message m) {
  if (!is_on_device(m)) {
    return aware.plain.receive(link, m);
  }
  aware.given[aware.pending] = m;
  aware.staged[aware.pending] = stage(m);
  return aware.plain.receive(link, aware.staged[aware.pending++]);
}

static kr_status wait_aware(void *link) {
  OK(aware.plain.wait(link));
  while (aware.pending > 0) {
    const kr_message m = aware.given[--aware.pending];
    OK(KR_BACKEND(aware.copier, memory.upload, aware.staged[aware.pending].data, m.bytes, m.data));
  }
  return kr_context_synchronize(aware.copier);
}

TEST(halos_stay_on_the_device_if_mpi_takes_its_memory) {
  if (ranks == 1 || context->backend->host_memory) {
    return;
  }
  const bool is_gpu = strncmp(kr_context_device(context), "cuda", 4) == 0;
  const kr_membership before = context->ranks->self;
  kr_transport transport = aware.plain = *before.transport;
  transport.send = send_aware;
  transport.receive = receive_aware;
  transport.wait = wait_aware;
  aware.copier = context;
  OK(is_gpu ? kr_context_create(kr_context_device(context), &aware.copier) : KR_OK);
  context->ranks->self.transport = &transport;
  context->ranks->self.takes_device_memory = true;

  const char *const cases[] = {"method=minres", "method=lsmr", "precond=amg", "precond=ilu0"};
  for (int k = 0; k < (is_gpu ? COUNT(cases) : 2); k++) {
    const matrix a = k < 2 ? ring(KR_C128, 60, k ? KR_GENERAL : KR_HERMITIAN, 1) : grid(50);
    const matrix b = noise(a.dtype, a.rows, 1, 1);
    aware.device_messages = 0;
    const solution s = solve_with(solver_of(distributed(a), cases[k]), a.rows, b);
    check_solved(a, b, &s, cases[k]);
    const int own = share_of(rank, a.rows).count;
    CHECK(own == 0 || own == a.rows || aware.device_messages > s.report.iterations,
          "%s: %d messages were the device's", cases[k], aware.device_messages);
  }
  context->ranks->self = before;
  kr_context_destroy(is_gpu ? aware.copier : NULL);
}

/* tests/mpi/cli_test.c runs this with OMP_PROC_BIND too. */
CPU_TEST(the_ranks_share_the_cores) {
  const int share = omp_get_num_procs() / ranks;
  CHECK(getenv("OMP_NUM_THREADS") || context->device.threads == (share > 1 ? share : 1),
        "it has %d threads", context->device.threads);
}
