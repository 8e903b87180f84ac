#include "cli/history.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/buffered_file.h"

void history_add(history *self, const kr_progress *now) {
  if (self->count == self->capacity && !self->ran_out_of_memory) {
    self->capacity = self->capacity ? 2 * self->capacity : 1024;
    step *steps = realloc(self->steps, self->capacity * sizeof *steps);
    self->steps = steps ? steps : self->steps;
    self->ran_out_of_memory = !steps;
  }
  if (self->ran_out_of_memory) {
    return;
  }
  self->tolerance = self->count == 0 ? now->tolerance : fmin(self->tolerance, now->tolerance);
  self->steps[self->count++] = (step){now->column, now->iteration, now->residual};
}

kr_status history_write(const history *self, bool has_columns, const char *path) {
  buffered_file table;
  TRY(buffered_file_open(&table, path));
  fputs(has_columns ? "iteration,residual,column\n" : "iteration,residual\n", table.stream);
  for (size_t k = 0; k < self->count; k++) {
    const step *s = &self->steps[k];
    fprintf(table.stream, "%" PRId64 ",%.9g", s->iteration, s->residual);
    fprintf(table.stream, has_columns ? ",%" PRId64 "\n" : "\n", s->column + 1);
  }
  return buffered_file_save(&table);
}
