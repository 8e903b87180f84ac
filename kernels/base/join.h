/* For sources that are included once for each type: pastes tokens after expanding them. */
#ifndef KRAIT_KERNELS_BASE_JOIN_H
#define KRAIT_KERNELS_BASE_JOIN_H

#define KR_JOIN_(a, b) a##b
#define KR_JOIN(a, b) KR_JOIN_(a, b)

#endif
