#include "solvers/driver/workspace.h"

#include <stdlib.h>

#include "kernels/runtime/memory.h"

/* Vectors are a whole number of pages and a few cache lines apart, so that equal indices of
   different vectors do not compete for one set of the cache. A GPU's loads want the multiple of 256
   bytes. */
enum { PAGE = 4096, STAGGER = 256 };

/* Hands out a block in pieces. With no block yet, it only adds up their sizes. */
typedef struct bump_allocator {
  char *block;
  double bytes; /* exact for any block that can exist */
} bump_allocator;

enum { DEVICE, HOST }; /* index a pair of allocators */

static void *bump(bump_allocator *self, int64_t count, int64_t size) {
  void *piece = self->block ? self->block + (int64_t)self->bytes : NULL;
  self->bytes += STAGGER * ceil((double)count * (double)size / STAGGER);
  return piece;
}

static kr_basis bump_vectors(bump_allocator *self, kr_space space, int64_t count) {
  const int64_t stride = PAGE * kr_divide_up(kr_space_bytes(space), PAGE) + STAGGER;
  return (kr_basis){space, count, bump(self, count, stride), stride};
}

static kr_needs needs_of(const kr_problem *problem, const kr_run *run) {
  const kr_needs first = problem->method->needs(run);
  const kr_needs later = problem->later_method->needs(run);
  return (kr_needs){kr_max(first.vectors, later.vectors),
                    kr_max(first.state_bytes, later.state_bytes),
                    kr_max(first.device_state_bytes, later.device_state_bytes)};
}

static kr_space longer_of(const kr_system *system) {
  return system->range.length > system->space.length ? system->range : system->space;
}

static void lay_out_column(bump_allocator *device, bump_allocator *host, const kr_problem *problem,
                           kr_column *c) {
  kr_run *run = &c->run;
  const kr_space space = c->original.space;
  const kr_needs needs = needs_of(problem, run);
  c->iterate = bump_vectors(device, space, 1).first;
  c->spare = bump_vectors(device, space, problem->is_least_squares).first;
  run->rhs = bump_vectors(device, longer_of(&c->original), 1).first;
  run->d = bump_vectors(device, longer_of(&c->original), 1).first;
  run->scratch = bump_vectors(device, longer_of(&c->original), 1).first;
  run->vectors = bump_vectors(device, run->system.space, needs.vectors);
  run->device_state = bump(device, 1, needs.device_state_bytes);
  run->state = bump(host, 1, needs.state_bytes);
}

/* The operators are applied one at a time, so they share one scratch block. */
static void lay_out_scratch(bump_allocator *device, kr_problem *problem, kr_system *system) {
  const kr_matvec *a = &system->a;
  const kr_matrix *matrix = kr_matrix_of(a);
  const bool packs = problem->count > 1 && !matrix && kr_matvec_takes_blocks(a, problem->count);
  const bool copies_x = problem->count > 1 && matrix && matrix->is_mostly_rowwise;
  const int64_t column_bytes = kr_space_bytes(longer_of(system));
  problem->batch.blocks[0] = packs || copies_x ? bump(device, problem->count, column_bytes) : NULL;
  problem->batch.blocks[1] = packs ? bump(device, problem->count, column_bytes) : NULL;
  const bool projects = !kr_is_plain(system) && system->null_space.count > 0;
  system->projected = projects ? bump_vectors(device, system->space, 1).first : NULL;
  int64_t bytes = kr_matvec_scratch_bytes(a->op, a->dtype, packs ? problem->count : 1);
  bytes = kr_max(bytes, system->m.op ? kr_matvec_scratch_bytes(system->m.op, a->dtype, 1) : 0);
  const kr_matvec *original = &problem->columns->original.a;
  bytes = kr_max(bytes, kr_matvec_scratch_bytes(original->op, original->dtype, 1));
  system->a.scratch = bump(device, 1, bytes);
}

static void lay_out_attempt(bump_allocator allocators[2], kr_problem *problem) {
  kr_system *first = &problem->columns->run.system;
  lay_out_scratch(&allocators[DEVICE], problem, first);
  KR_FOR_EACH_COLUMN(c, problem) {
    kr_system *system = &c->run.system;
    system->projected = first->projected;
    system->a.scratch = system->adjoint.scratch = system->m.scratch = first->a.scratch;
    c->original.a.scratch = c->original.adjoint.scratch = first->a.scratch;
    lay_out_column(&allocators[DEVICE], &allocators[HOST], problem, c);
  }
}

static void lay_out_solve(bump_allocator allocators[2], kr_workspace *workspace,
                          kr_problem *problem, kr_basis *b_copies) {
  problem->columns = bump(&allocators[HOST], problem->count, sizeof *problem->columns);
  problem->batch.runs = bump(&allocators[HOST], problem->count, sizeof(kr_run *));
  workspace->reports = bump(&allocators[HOST], problem->count, sizeof *workspace->reports);
  *b_copies = bump_vectors(&allocators[DEVICE], b_copies->space, b_copies->count);
}

/* Grows the blocks to the sizes that the allocators have counted, and points those at them. */
static kr_status reserve(kr_blocks *blocks, kr_context *context, bump_allocator allocators[2]) {
  const double max_bytes = 0x1p60;
  const double device_bytes = allocators[DEVICE].bytes;
  const double host_bytes = allocators[HOST].bytes;
  if (device_bytes + host_bytes > max_bytes) {
    return KR_FAIL(KR_OUT_OF_MEMORY, "the solve would take %.3g bytes", device_bytes + host_bytes);
  }
  if ((int64_t)host_bytes > blocks->host_bytes) {
    KR_TRY(kr_host_resize((int64_t)host_bytes, 1, &blocks->host));
    blocks->host_bytes = (int64_t)host_bytes;
  }
  if ((int64_t)device_bytes > blocks->device_bytes) {
    kr_release(context, blocks->device);
    blocks->device = NULL;
    blocks->device_bytes = 0;
    KR_TRY(kr_allocate(context, (int64_t)device_bytes, 1, &blocks->device));
    blocks->device_bytes = (int64_t)device_bytes;
  }
  allocators[DEVICE] = (bump_allocator){blocks->device, 0};
  allocators[HOST] = (bump_allocator){blocks->host, 0};
  return KR_OK;
}

kr_status kr_workspace_open(kr_workspace *workspace, kr_context *context, kr_problem *problem,
                            kr_basis *b_copies) {
  bump_allocator allocators[2] = {0};
  lay_out_solve(allocators, workspace, problem, b_copies);
  KR_TRY(reserve(&workspace->of_solve, context, allocators));
  lay_out_solve(allocators, workspace, problem, b_copies);
  return KR_OK;
}

kr_status kr_workspace_assign(kr_workspace *workspace, kr_context *context, kr_problem *problem) {
  if (problem->count == 0) {
    return KR_OK;
  }
  bump_allocator allocators[2] = {0};
  lay_out_attempt(allocators, problem);
  KR_TRY(reserve(&workspace->of_attempt, context, allocators));
  lay_out_attempt(allocators, problem);
  return KR_OK;
}

bool kr_workspace_borrow(const kr_workspace *workspace, kr_space space, void *vectors[2]) {
  bump_allocator allocator = {workspace->of_attempt.device, 0};
  vectors[0] = bump_vectors(&allocator, space, 1).first;
  vectors[1] = bump_vectors(&allocator, space, 1).first;
  return allocator.bytes <= (double)workspace->of_attempt.device_bytes;
}

void kr_workspace_release(kr_context *context, kr_workspace *workspace) {
  kr_release(context, workspace->of_solve.device);
  kr_release(context, workspace->of_attempt.device);
  free(workspace->of_solve.host);
  free(workspace->of_attempt.host);
}
