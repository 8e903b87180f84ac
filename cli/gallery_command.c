/* krait gallery */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/gallery/gallery.h"
#include "cli/text.h"

enum { OUTPUT, SHIFT, BOUNDARY, FLUX };

typedef struct generator {
  const char *name;
  kr_status (*generate)(const gallery_request *request, gallery_matrix *out);
  bool takes_boundary, takes_flux;
} generator;

static const generator generators[] = {
    {"laplacian", gallery_laplacian, .takes_boundary = true},
    {"stokes", gallery_stokes, .takes_boundary = false},
    {"magnetic", gallery_magnetic, .takes_flux = true},
};

static const char *const boundaries[] = {
    [KR_DIRICHLET] = "dirichlet", [KR_NEUMANN] = "neumann", [KR_PERIODIC] = "periodic"};

static kr_status parse_grid(const char *word, gallery_request *request) {
  for (const char *rest = word; request->ndim < 3; rest++) {
    char *end = NULL;
    const int64_t extent = *rest >= '0' && *rest <= '9' ? strtoll(rest, &end, 10) : 0;
    if (extent < 1 || (*end != 'x' && *end != '\0')) {
      break;
    }
    request->shape[request->ndim++] = extent;
    rest = end;
    if (*rest == '\0') {
      return KR_OK;
    }
  }
  return FAIL(KR_INVALID_ARGUMENT,
              "the grid is '%s'; write 1 to 3 sizes, as in 100, 64x64 or 32x32x16", word);
}

static kr_status parse_boundary(const char *word, kr_boundary *out) {
  for (*out = KR_DIRICHLET; *out <= KR_PERIODIC; ++*out) {
    if (!word || strcmp(word, boundaries[*out]) == 0) {
      return KR_OK;
    }
  }
  return FAIL(KR_INVALID_ARGUMENT, "--boundary is '%s'; it must be dirichlet, neumann or periodic",
              word);
}

static kr_status write_matrix(const generator *chosen, const arguments *args) {
  const char *const *values = args->values;
  REQUIRE(values[OUTPUT], "name the file to write with -o");
  REQUIRE(chosen->takes_boundary || !values[BOUNDARY], "%s takes no --boundary", chosen->name);
  REQUIRE(chosen->takes_flux || !values[FLUX], "%s takes no --flux", chosen->name);
  gallery_request request = {.flux = 0.1};
  TRY(parse_grid(args->operands[1], &request));
  TRY(parse_real("--shift", values[SHIFT], &request.shift));
  TRY(parse_real("--flux", values[FLUX], &request.flux));
  TRY(parse_boundary(values[BOUNDARY], &request.boundary));
  TRY(kr_path_check_writable(values[OUTPUT]));

  /* The file records the command that makes it. */
  char command_line[256];
  snprintf(command_line, sizeof command_line, "krait gallery %s %s", chosen->name,
           args->operands[1]);
  for (int k = SHIFT; k <= FLUX; k++) {
    if (values[k]) {
      append(command_line, sizeof command_line, " %s %s", gallery_command.flags[k].name, values[k]);
    }
  }

  gallery_matrix matrix = {0};
  kr_status status = chosen->generate(&request, &matrix);
  status = status ? status : kr_sparse_write(&matrix.sparse, values[OUTPUT], command_line);
  if (status == KR_OK) {
    print_plain(stderr, "Wrote %s: %s x %s.", values[OUTPUT], grouped(matrix.sparse.rows).s,
                grouped(matrix.sparse.cols).s);
  }
  gallery_destroy(&matrix);
  return status;
}

static kr_status run(const arguments *args) {
  for (size_t k = 0; k < sizeof generators / sizeof *generators; k++) {
    if (strcmp(args->operands[0], generators[k].name) == 0) {
      return write_matrix(&generators[k], args);
    }
  }
  return FAIL(KR_INVALID_ARGUMENT,
              "unknown matrix '%s'; the gallery has laplacian, stokes and magnetic",
              args->operands[0]);
}

const command gallery_command = {
    .name = "gallery",
    .usage = "laplacian|stokes|magnetic GRID -o A.mtx [FLAGS]",
    .summary = "Write a model problem of any size",
    .details =
        "GRID gives the points or cells along each axis: 100, 64x64 or 32x32x16.\n\n"
        "  laplacian  minus the 3-, 5- or 7-point Laplacian; a shift makes it indefinite\n"
        "  stokes     a saddle point: Stokes flow in a closed box, on a staggered 2-D or 3-D grid\n"
        "  magnetic   Hermitian: the Laplacian of a 2-D or 3-D lattice in a uniform magnetic "
        "field\n",
    .examples = {"laplacian 64x64x64 --shift 0.5 -o A.mtx",
                 "magnetic 200x200 --flux 0.25 -o H.mtx.gz"},
    .min_operands = 2,
    .max_operands = 2,
    .flags = {[OUTPUT] = {"-o", "FILE", "write it there, gzipped if the name ends in .gz"},
              [SHIFT] = {"--shift", "S",
                         "subtract S from the diagonal (for stokes, of the velocities)"},
              [BOUNDARY] = {"--boundary", "KIND",
                            "laplacian: dirichlet (default), neumann or periodic"},
              [FLUX] = {"--flux", "F", "magnetic: flux quanta through each square (default: 0.1)"}},
    .run = run,
};
