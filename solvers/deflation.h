/* Deflation, as a second level around the preconditioner: the balancing and the adapted forms in
   Tang, Nabben, Vuik and Erlangga, J. Sci. Comput. 39 (2009). With K = A - shift I, E = V^H K V and
   Q = V E^-1 V^H it applies

     (I - Q K) M^-1 (I - K Q) + w V |E|^-1 V^H   if K and M are Hermitian,
     M^-1 (I - K Q) + w Q                        otherwise.

   Eigenvalues of K whose vectors lie in V then move to +-w, which is of a typical size for M^-1 K.
 */
#ifndef KRAIT_SOLVERS_DEFLATION_H
#define KRAIT_SOLVERS_DEFLATION_H

#include "solvers/driver/null_space.h"
#include "solvers/methods/system.h"

/* It starts zeroed, and is then empty. */
typedef struct kr_deflation {
  kr_null_space vectors;
  kr_operator *op; /* kept while A's values, the shift and the dtype stay */
} kr_deflation;

static inline bool kr_deflates(const kr_deflation *deflation) {
  return deflation->vectors.bases[deflation->vectors.is_complex].count > 0;
}

/* Sets `op` to the two levels for the system's A and shift. `m` may be null; it is borrowed.
   `version` is that of A's values. It is collective. */
kr_status kr_deflation_refresh(kr_deflation *deflation, const kr_system *system, int64_t version,
                               kr_operator *m);

void kr_deflation_forget(kr_deflation *deflation);

#endif
