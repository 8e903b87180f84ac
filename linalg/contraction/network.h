/* A network is the product of some tensors, summed over the labels that its result lacks. Products,
   chains, einsums and the operators made of them are all networks. */
#ifndef KRAIT_LINALG_CONTRACTION_NETWORK_H
#define KRAIT_LINALG_CONTRACTION_NETWORK_H

#include "linalg/contraction/tensor.h"

/* result = alpha product + beta result. Unless alpha = 1 and beta = 0, there must be at least two
   tensors and a floating-point dtype. */
typedef struct kr_network {
  kr_complex alpha, beta;
  kr_list tensors; /* the operands, and then the intermediate results */
  kr_tensor result;
  bool is_overlapped; /* the result may overlap a tensor */
  int64_t extents[KR_MAX_LABELS];

  /* Set by kr_network_plan. */
  int32_t *order;
  double multiply_adds;
} kr_network;

/* With no tensors, and an alpha of 1. */
void kr_network_start(kr_network *network);
void kr_network_destroy(kr_network *network);

kr_status kr_network_add(kr_network *network, const kr_array *array, const kr_labels *labels,
                         int slot, bool conjugate);

/* Adds the network's steps to a schedule. They compute in the result's dtype. */
kr_status kr_network_plan(kr_network *network, kr_schedule *schedule);

#endif
