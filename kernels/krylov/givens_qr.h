/* The QR factorisation of the tridiagonal Lanczos matrix by Givens rotations [conj(c), s; s, -c], a
   column at a time. MINRES, MINRES for shifts and MINRES-QLP all use it.

   Only a complex shift makes the diagonal, and so c, complex. R is real even then. */
#ifndef KRAIT_KERNELS_KRYLOV_GIVENS_QR_H
#define KRAIT_KERNELS_KRYLOV_GIVENS_QR_H

#include "kernels/base/dtype.h"

typedef struct kr_givens_qr {
  kr_complex cosine; /* of the last rotation */
  double sine;
  kr_complex delta_bar; /* the next column so far: one above the diagonal */
  double epsilon;       /* and two above */
  double phi_bar;       /* the last element of Q^H beta e_1, which is the residual's norm */
} kr_givens_qr;

/* A column of R, and the new element of Q^H beta e_1. */
typedef struct kr_qr_column {
  double epsilon, delta, gamma;        /* down to the diagonal */
  double gamma_squared, inverse_gamma; /* inverse_gamma is 0 if gamma is */
  double gamma_bar;                    /* the real part of the diagonal before the new rotation */
  kr_complex phi;
} kr_qr_column;

KR_INLINE kr_givens_qr kr_givens_qr_start(double beta) {
  const kr_givens_qr qr = {{-1, 0}, 0, {0, 0}, 0, beta};
  return qr;
}

/* Takes the column (beta_old, alpha, beta). `is_complex` should be a constant. */
KR_INLINE kr_qr_column kr_givens_qr_step(kr_givens_qr *qr, kr_complex alpha, double beta,
                                         double beta_squared, bool is_complex) {
  const kr_complex c = qr->cosine;
  const double s = qr->sine;
  kr_qr_column r = {qr->epsilon, 0, 0, 0, 0, 0, {0, 0}};

  /* Apply the two previous Givens rotations. */
  r.delta = c.re * qr->delta_bar.re + s * alpha.re;
  r.gamma_bar = s * qr->delta_bar.re - c.re * alpha.re;
  double gamma_bar_im = 0;
  if (is_complex) {
    r.delta += c.im * qr->delta_bar.im;
    r.gamma_bar += c.im * alpha.im;
    gamma_bar_im = s * qr->delta_bar.im - c.re * alpha.im - c.im * alpha.re;
    qr->delta_bar.im = -c.im * beta;
    beta_squared += gamma_bar_im * gamma_bar_im;
  }
  qr->epsilon = s * beta;
  qr->delta_bar.re = -c.re * beta;

  /* Form the rotation that annihilates beta. */
  r.gamma_squared = r.gamma_bar * r.gamma_bar + beta_squared;
  r.inverse_gamma = kr_inverse_root(r.gamma_squared);
  r.gamma = r.gamma_squared * r.inverse_gamma;
  qr->cosine.re = r.gamma_bar * r.inverse_gamma;
  qr->sine = beta * r.inverse_gamma;
  r.phi.re = qr->cosine.re * qr->phi_bar;
  if (is_complex) {
    qr->cosine.im = gamma_bar_im * r.inverse_gamma;
    r.phi.im = -qr->cosine.im * qr->phi_bar;
  }
  qr->phi_bar *= qr->sine;
  return r;
}

#endif
