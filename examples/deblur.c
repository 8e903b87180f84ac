/* Deblurs a noisy image by damped least squares: min ||K x - b||^2 + damping^2 ||x||^2, where K is
   the convolution with a known blur. Pass "cuda" to run it on a GPU. */
#include <krait/krait.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* In pixels: the side of the image, the width of its rings, and the extent of the blur. */
enum { M = 96, RING = 6, REACH = 4, WIDTH = 2 * REACH + 1 };

static double blur[WIDTH][WIDTH], sharp[M][M], seen[M][M], restored[M][M];

static void check(kr_status status) {
  if (status != KR_OK) {
    fprintf(stderr, "%s\n", kr_last_error());
    exit(1);
  }
}

static kr_array square(void *pixels, int64_t side) {
  kr_array array;
  check(kr_array_wrap(NULL, pixels, KR_F64, 2, (int64_t[]){side, side}, NULL, &array));
  return array;
}

static double blurred(int i, int j) {
  double sum = 0;
  for (int p = 0; p < WIDTH; p++) {
    for (int q = 0; q < WIDTH; q++) {
      sum += blur[p][q] * sharp[(i + REACH - p + M) % M][(j + REACH - q + M) % M];
    }
  }
  return sum;
}

/* Rings, seen through a camera that has shaken along a diagonal. */
static void take_picture(void) {
  for (int k = 0; k < WIDTH; k++) {
    blur[k][k] = 1.0 / WIDTH;
  }
  for (int i = 0; i < M; i++) {
    for (int j = 0; j < M; j++) {
      sharp[i][j] = (int)hypot(i - M / 2.0, j - M / 2.0) / RING % 2;
    }
  }
  for (int k = 0; k < M * M; k++) {
    const double noise = 1e-3 * sin((double)k * k);
    seen[k / M][k % M] = blurred(k / M, k % M) + noise;
  }
}

static double error_of(double image[M][M]) {
  double squares = 0;
  for (int k = 0; k < M * M; k++) {
    squares += pow(image[k / M][k % M] - sharp[k / M][k % M], 2);
  }
  return sqrt(squares) / M;
}

int main(int argc, char **argv) {
  take_picture();
  const kr_array kernel = square(blur, WIDTH);
  const kr_array b = square(seen, M);
  const kr_array x = square(restored, M);

  kr_context *context = NULL;
  kr_operator *k = NULL;
  kr_report report;
  check(kr_context_create(argc > 1 ? argv[1] : "cpu", &context));
  check(kr_operator_convolution(context, &kernel, KR_CONVOLVE_PERIODIC, KR_ROUTE_AUTO, 2, b.shape,
                                KR_GENERAL, &k));
  check(kr_solve(k, &b, &x, "damping=0.005 rtol=1e-6", &report));
  printf("%s\nthe error of a pixel was %.3f, and is %.3f\n", report.message, error_of(seen),
         error_of(restored));

  kr_operator_destroy(k);
  kr_context_destroy(context);
  return !(error_of(restored) < error_of(seen) / 4);
}
