/* An aggregate forms around a root, from connections that are strong for both their ends. The other
   nodes then join the aggregate to which they are most strongly connected. So a node that conducts
   poorly follows one of its better neighbours, and never ties two of those together.

   Roots are chosen in rounds. Each block of nodes proposes those that a greedy search would choose
   if it were alone, and a root stands unless a block of higher priority claims one of its nodes.
   With one block this is the greedy search. With a block for each node it finds a maximal
   independent set at distance 2, as in Bell, Dalton and Olson, SIAM J. Sci. Comput. 34 (2012). That
   leaves wider gaps, which further rounds can fill with roots that have only most of their
   neighbours free.

   An aggregate stays within a rank. Connections to ghosts only count in the thresholds. */

/* Whether a node is to be a root. One that cannot even fill a gap is RULED_OUT + 1. */
enum { UNDECIDED, PROPOSED, RULED_OUT };

/* Of entry k in the node's row. */
KR_PASS_FN bool is_mutual(const kr_connections *c, int32_t node, int32_t k) {
  const int32_t other = c->graph.col_idx[k];
  return other < c->graph.rows &&
         c->graph.values[k] >= kr_larger(c->thresholds[node], c->thresholds[other]) &&
         other != node;
}

/* A root's claim beats those of earlier rounds, and is like no other. */
KR_PASS_FN uint64_t claim_of(const kr_aggregation *p, int32_t node) {
  const double priority = (1 + kr_random_at(0, node / p->block_nodes)) * 0x1p23;
  return (uint64_t)p->round << 56 | (uint64_t)priority << 31 | (uint64_t)node;
}

KR_PASS_FN void start_aggregation(const kr_aggregation *p, int32_t node) {
  p->root_of[node] = -1;
  p->states[node] = UNDECIDED;
  p->covered_in[node] = 0;
  p->claims[node] = 0;
}

/* The nodes from `first` up to `end` are this block's. */
KR_PASS_FN uint8_t judge_root(const kr_aggregation *p, int32_t node, int32_t first, int32_t end) {
  const kr_connections *c = &p->connections;
  int32_t neighbours = 0;
  int32_t taken = 0;
  KR_FOR_ROW(k, &c->graph, node) {
    const int32_t other = c->graph.col_idx[k];
    if (is_mutual(c, node, k)) {
      neighbours++;
      taken += p->root_of[other] >= 0;
      if (taken > 0 && !p->fills_gaps) {
        return RULED_OUT;
      }
      if (other >= first && other < end && p->covered_in[other] == p->round) {
        return UNDECIDED;
      }
    }
  }
  return (uint8_t)(2 * taken < neighbours ? PROPOSED : RULED_OUT + p->fills_gaps);
}

KR_PASS_FN void claim_node(const kr_aggregation *p, int32_t node, bool is_in_block,
                           uint64_t claim) {
  raise_atomically(&p->claims[node], claim);
  if (is_in_block) {
    p->covered_in[node] = (uint8_t)p->round;
  }
}

KR_PASS_FN void propose_roots(const kr_aggregation *p, int32_t block) {
  const kr_connections *c = &p->connections;
  const int32_t first = block * p->block_nodes;
  const int32_t end = (int32_t)kr_min((int64_t)first + p->block_nodes, c->graph.rows);
  for (int32_t node = first; node < end; node++) {
    if (p->states[node] == RULED_OUT + p->fills_gaps || p->root_of[node] >= 0 ||
        p->covered_in[node] == p->round) {
      continue;
    }
    p->states[node] = judge_root(p, node, first, end);
    if (p->states[node] == PROPOSED) {
      const uint64_t claim = claim_of(p, node);
      claim_node(p, node, true, claim);
      KR_FOR_ROW(k, &c->graph, node) {
        const int32_t other = c->graph.col_idx[k];
        if (is_mutual(c, node, k) && p->root_of[other] < 0) {
          claim_node(p, other, other >= first && other < end, claim);
        }
      }
    }
  }
}

/* Its sum counts the roots that lost a node. A neighbour that was taken has an earlier claim. */
KR_PASS_FN void confirm_roots(const kr_aggregation *p, int32_t node, kr_totals *totals) {
  const kr_connections *c = &p->connections;
  if (p->states[node] != PROPOSED) {
    return;
  }
  p->states[node] = UNDECIDED;
  const uint64_t claim = claim_of(p, node);
  bool has_lost = p->claims[node] > claim;
  for (int32_t k = c->graph.row_ptr[node]; !has_lost && k < c->graph.row_ptr[node + 1]; k++) {
    has_lost = p->claims[c->graph.col_idx[k]] > claim && is_mutual(c, node, k);
  }
  totals->sums[0] += has_lost;
  if (has_lost) {
    return;
  }

  p->root_of[node] = node;
  KR_FOR_ROW(k, &c->graph, node) {
    if (p->claims[c->graph.col_idx[k]] == claim) {
      p->root_of[c->graph.col_idx[k]] = node;
    }
  }
}

KR_PASS_FN void join_neighbours(const kr_aggregation *p, int32_t node) {
  const kr_device_csr *graph = &p->connections.graph;
  p->joined[node] = p->root_of[node];
  if (p->root_of[node] >= 0) {
    return;
  }
  double least = p->connections.thresholds[node];
  KR_FOR_ROW(k, graph, node) {
    if (graph->col_idx[k] < graph->rows && graph->values[k] >= least &&
        p->root_of[graph->col_idx[k]] >= 0) {
      least = graph->values[k];
      p->joined[node] = p->root_of[graph->col_idx[k]];
    }
  }
}

/* A connected node that is still free becomes an aggregate by itself. */
KR_PASS_FN void mark_roots(const kr_aggregation *p, int32_t node) {
  if (p->root_of[node] < 0 && p->connections.thresholds[node] < INFINITY) {
    p->root_of[node] = node;
  }
  p->numbers[node] = p->root_of[node] == node;
}

KR_PASS_FN void number_aggregates(const kr_aggregation *p, int32_t row) {
  const int32_t root = p->root_of[p->node_of ? p->node_of[row] : row];
  p->aggregate_of[row] = p->numbers[root >= 0 ? root : p->connections.graph.rows];
}
