/* A Helmholtz problem on a grid that is cut into strips, one for each rank. The operator exchanges
   its own halo, and Krait adds the sums. */
#include <krait/mpi.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 64, HEIGHT = 16 }; /* of a strip */

typedef struct strip {
  int below, above; /* the neighbours, or MPI_PROC_NULL at a wall */
  double u[HEIGHT + 2][WIDTH + 2];
} strip;

static kr_status helmholtz(void *user, const kr_array *x, const kr_array *y) {
  strip *s = user;
  const double(*in)[WIDTH] = kr_array_data(x);
  double(*out)[WIDTH] = kr_array_data(y);
  for (int i = 0; i < HEIGHT; i++) {
    memcpy(&s->u[i + 1][1], in[i], sizeof in[i]);
  }
  MPI_Sendrecv(in[HEIGHT - 1], WIDTH, MPI_DOUBLE, s->above, 0, &s->u[0][1], WIDTH, MPI_DOUBLE,
               s->below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(in[0], WIDTH, MPI_DOUBLE, s->below, 1, &s->u[HEIGHT + 1][1], WIDTH, MPI_DOUBLE,
               s->above, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 1; i <= HEIGHT; i++) {
    for (int j = 1; j <= WIDTH; j++) {
      out[i - 1][j - 1] =
          3.9 * s->u[i][j] - s->u[i - 1][j] - s->u[i + 1][j] - s->u[i][j - 1] - s->u[i][j + 1];
    }
  }
  return KR_OK;
}

int main(int argc, char **argv) {
  enum { N = HEIGHT * WIDTH };
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  strip own = {.below = rank > 0 ? rank - 1 : MPI_PROC_NULL,
               .above = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};

  static double exact[N];
  static double source[N];
  static double field[N];
  for (int k = 0; k < N; k++) {
    exact[k] = sin(0.01 * (rank * N + k));
  }
  const kr_array known = kr_array_vector(NULL, exact, KR_F64, N);
  const kr_array b = kr_array_vector(NULL, source, KR_F64, N);
  const kr_array x = kr_array_vector(NULL, field, KR_F64, N);
  helmholtz(&own, &known, &b);

  kr_context *context = NULL;
  kr_operator *a = NULL;
  kr_report report;
  const int failed =
      kr_mpi_context_create(MPI_COMM_WORLD, "cpu", &context) ||
      kr_operator_callback(context, KR_F64, N, N, KR_SYMMETRIC, helmholtz, &own, &a) ||
      kr_solve(a, &b, &x, "rtol=1e-10", &report);
  if (rank == 0) {
    puts(failed ? kr_last_error() : report.message);
  }
  kr_operator_destroy(a);
  kr_context_destroy(context);
  MPI_Finalize();

  double error = 0;
  for (int k = 0; k < N; k++) {
    error += fabs(field[k] - exact[k]) / N;
  }
  return failed || !(error < 1e-6);
}
