/* Graphs for the tests of orderings. They last until the test ends. */
#ifndef KRAIT_TESTS_SUPPORT_GRAPHS_H
#define KRAIT_TESTS_SUPPORT_GRAPHS_H

#include "linalg/ordering/adjacency.h"

/* The points of a square, each of whose edges is kept with the probability `percent` / 100. */
kr_adjacency lattice(int32_t side, int percent);

/* The same, with `ties` more edges between its first half and its second. */
kr_adjacency tied_lattice(int32_t side, int percent, int ties);

/* Each vertex gets `edges` random neighbours, and is chosen by about as many. */
kr_adjacency random_graph(int32_t count, int edges);

void assert_permutation(int32_t count, const int32_t *order);

#endif
