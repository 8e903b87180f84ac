/* The strength of the connections between a level's nodes.

   On a scalar level it is that of Ruge and Stueben (Multigrid Methods, SIAM, 1987): only a negative
   entry connects, since positive ones come of directions in which smooth errors can vary. In a
   system it is the sum of |a_ij| / sqrt(a_ii a_jj) over a block. */

KR_PASS_FN void weigh_entries(const kr_strength *p, int32_t row) {
  const kr_setup_level *level = &p->level;
  const kr_device_csr *a = &p->a;
  const bool is_scalar = kr_is_scalar_level(level);
  KR_FOR_ROW(k, a, row) {
    const double unit = a->col_idx[k] != row ? level->units[row] * level->units[a->col_idx[k]] : 0;
    p->out.graph.values[k] = !is_scalar ? unit * magnitude(value_at(a, k))
                             : unit > 0 ? kr_larger(0, -real_part(weighted_entry(level, a, row, k)))
                                        : 0;
  }
}

/* The smoother alone deals with a node whose connections are all negligible beside its diagonal. */
KR_PASS_FN void find_thresholds(const kr_strength *p, int32_t node) {
  const double negligible = 1e-4;
  const double share_in_system = 0.1;
  const kr_setup_level *level = &p->level;
  const kr_device_csr *graph = &p->out.graph;
  const bool is_scalar = kr_is_scalar_level(level);
  const double size = is_scalar ? magnitude(near_null_at(level, node)) : 0;
  const double diagonal = is_scalar ? size * level->diagonal[node] * size : 1;
  double strongest = 0;
  KR_FOR_ROW(k, graph, node) {
    strongest = kr_larger(strongest, graph->col_idx[k] == node ? 0 : graph->values[k]);
  }
  p->out.thresholds[node] = strongest > negligible * diagonal
                                ? (is_scalar ? kr_strong_share(level) : share_in_system) * strongest
                                : INFINITY;
}
