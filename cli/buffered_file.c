#include "cli/buffered_file.h"

#include <stdbool.h>
#include <stdlib.h>

static kr_status out_of_memory(const buffered_file *self) {
  return FAIL(KR_OUT_OF_MEMORY, "out of memory for %s", self->path);
}

kr_status buffered_file_open(buffered_file *self, const char *path) {
  *self = (buffered_file){.path = path};
  self->stream = open_memstream(&self->text, &self->length);
  return self->stream ? KR_OK : out_of_memory(self);
}

kr_status buffered_file_save(buffered_file *self) {
  const bool failed = ferror(self->stream);
  const kr_status status = fclose(self->stream) != 0 || failed
                               ? out_of_memory(self)
                               : kr_text_write(self->text, self->path);
  free(self->text);
  return status;
}
