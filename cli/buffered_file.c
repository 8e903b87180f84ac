#include "cli/buffered_file.h"

#include <stdbool.h>
#include <stdlib.h>

static kr_status out_of_memory(const draft *self) {
  return FAIL(KR_OUT_OF_MEMORY, "out of memory for %s", self->path);
}

kr_status draft_open(draft *self, const char *path) {
  *self = (draft){.path = path};
  self->stream = open_memstream(&self->text, &self->length);
  return self->stream ? KR_OK : out_of_memory(self);
}

kr_status draft_save(draft *self) {
  const bool failed = ferror(self->stream);
  const kr_status status = fclose(self->stream) != 0 || failed
                               ? out_of_memory(self)
                               : kr_text_write(self->text, self->path);
  free(self->text);
  return status;
}
