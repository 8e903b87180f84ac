/* Krait solves large linear systems from the action of an operator alone.

   Conventions for the whole API:
   - A call that can fail returns kr_status, takes its outputs last, and explains a failure in
     kr_last_error(). The library never prints, exits or aborts.
   - A null context is the default CPU context.
   - Handles may be destroyed in any order: an object keeps alive whatever it uses. Destroying a
     null handle does nothing.
   - An axis or an index that is negative counts from the end.
   - Fields named `reserved` must be zero, as an initialiser leaves them.

   A solve needs 128 KiB of stack, besides its callbacks' own, and an expression up to 512 KiB,
   on OpenMP's threads too. Inside the caller's OpenMP region Krait takes one thread, unless
   nesting is allowed. If the process cannot start all its threads, Krait does with fewer. Solves
   and set-ups run with floating-point traps off, and restore them. */
#ifndef KRAIT_KRAIT_H
#define KRAIT_KRAIT_H

#include "krait/algebra.h"
#include "krait/array.h"
#include "krait/batch.h"
#include "krait/context.h"
#include "krait/create.h"
#include "krait/dense.h"
#include "krait/eigen.h"
#include "krait/einsum.h"
#include "krait/error.h"
#include "krait/factor.h"
#include "krait/file.h"
#include "krait/fourier.h"
#include "krait/function.h"
#include "krait/gufunc.h"
#include "krait/kernel.h"
#include "krait/operator.h"
#include "krait/precond.h"
#include "krait/prepared.h"
#include "krait/product.h"
#include "krait/reduce.h"
#include "krait/reverse.h"
#include "krait/select.h"
#include "krait/solver.h"
#include "krait/sparse.h"
#include "krait/stencil.h"
#include "krait/ufunc.h"
#include "krait/version.h"
#include "krait/view.h"

#endif
