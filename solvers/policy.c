/* A solve starts with what costs nothing to set up. At intervals it forecasts, from the rate of
   convergence, what finishing would cost, and moves to the cheapest rung that would cost less. The
   rate can mislead, so all its set-ups together cost no more than a few times its iterations.

   All costs are counted work, in the multiply-adds of kr_pace. So a solve repeats, whatever the
   machine is doing and however many threads it has. Under MPI they are those of one rank. */
#include "solvers/policy.h"

#include <inttypes.h>
#include <stdio.h>

#include "solvers/precond/chebyshev.h"
#include "solvers/precond/factor/ordering.h"
#include "solvers/precond/saddle_split.h"

enum {
  FIRST_LOOK = 16,    /* iterations, after which each look comes half as late again */
  LONGEST_TRIAL = 80, /* before the first look at a new preconditioner */
  MOST_TRIES = 2      /* a rung can be returned to, if its successors do worse */
};

/* The most that is staked, over what has been spent: on a forecast, and after an outcome that
   probably no preconditioner can mend. */
static const double daring = 6;
static const double persistence = 100;
static const double trifle = 1e9;

/* What a plain solve takes, over what its rate foretells: on a definite matrix, and on any other.
 */
static const double quickening = 0.6;
static const double slowing = 2;

/* Work for each entry of A, and for each row. */
typedef struct rate {
  double entry, row;
} rate;

static const rate surveying = {8, 20};
static const rate ordering = {25, 250};
static const rate factoring = {25, 200}; /* apart from the elimination and its fill */
static const rate coarsening = {160, 200};

/* What each doubling of the ranks adds to a sum, and what a halo adds to a product: about a
   microsecond each. */
static const double latency = 1000;

static int rank_count_of(const kr_context *context) {
  return context->ranks ? context->ranks->self.count : 1;
}

static double sum_cost(const kr_context *context) {
  return latency * log2(rank_count_of(context));
}

/* With one sum the passes are less fused, which costs about so much more for each real. */
int kr_policy_reductions(const kr_operator *a, const kr_settings *settings) {
  const double unfused = 2;
  const kr_context *context = a->context;
  const kr_pace *pace = &context->backend->pace;
  const double reals = (double)a->total_rows * kr_parts(a->info.dtype) / rank_count_of(context);
  const bool spares = unfused * (pace->streamed * reals + pace->call) < sum_cost(context);
  return settings->reductions != KR_REDUCTIONS_AUTO ? settings->reductions
         : spares                                   ? KR_REDUCTIONS_ONE
                                                    : KR_REDUCTIONS_TWO;
}

/* Jacobi makes an iteration half as dear again, which a diagonal must vary this much to repay. */
bool kr_policy_scales(double spread) {
  return spread > 4;
}

kr_status kr_policy_method(const kr_facts *f, int *method) {
  bool is_hermitian = false;
  bool is_symmetric = false;
  KR_TRY(kr_both_have(f, KR_HERMITIAN, &is_hermitian));
  KR_TRY(is_hermitian && !f->has_complex_shift ? KR_OK
                                               : kr_both_have(f, KR_SYMMETRIC, &is_symmetric));
  if (f->least_squares) {
    const bool is_plain = is_hermitian && f->settings->damping == 0 && !f->has_complex_shift;
    *method = is_plain ? KR_METHOD_MINRES : KR_METHOD_LSMR;
  } else if (f->is_varying) {
    *method = KR_METHOD_FGMRES;
  } else if (f->is_nearly_exact) { /* it needs few steps, and minds no rounding in the factors */
    *method = KR_METHOD_GMRES;
  } else if (is_hermitian && !(f->has_complex_shift && f->is_preconditioned)) {
    *method = f->is_indefinite ? KR_METHOD_SQMR : KR_METHOD_MINRES;
  } else {
    *method = is_symmetric ? KR_METHOD_SQMR : KR_METHOD_GMRES;
  }
  return KR_OK;
}

/* A rung's forecast. Its cost is infinite if it does not suit. */
typedef struct offer {
  kr_recipe recipe;
  double setup, cost;
  double iterations;
  bool is_guess; /* until the matrix has been ordered */
  const char *why;
} offer;

static const offer no_offer = {.cost = INFINITY};

static double entries_of(const kr_study *s) {
  return s->entries.starts      ? kr_rows_count(&s->entries)
         : kr_stored_part(s->a) ? (double)kr_stored_part(s->a)->nonzeros
                                : 10 * (double)s->n;
}

static double at_rate(const kr_study *s, rate r) {
  return r.entry * entries_of(s) + r.row * (double)s->n;
}

/* Ordering and elimination jump about, which costs more once the rows outgrow the cache. */
static double scatter_of(const kr_study *s) {
  return 1 + fmin(1.5, (double)s->n / 1e5);
}

static double ordering_cost(const kr_study *s) {
  return scatter_of(s) * at_rate(s, ordering);
}

static double iteration_cost(const kr_standing *now, bool is_gmres, kr_work precond) {
  const kr_study *s = now->study;
  const kr_pace *pace = &s->context->backend->pace;
  const bool is_preconditioned = now->has_jacobi || precond.calls > 0;
  const double vectors = is_gmres ? 3 + 0.25 * (double)kr_min(now->settings->restart, s->n)
                         : is_preconditioned ? 3.5
                                             : 2;
  const double streamed = kr_work_of(s->a).streamed + vectors * (double)s->n * kr_parts(s->dtype);
  const double waiting = (is_gmres ? 3 : 2) * sum_cost(s->context) + latency * s->a->communicates;
  return (double)now->columns *
         (waiting + pace->call * (precond.calls + (is_gmres ? 8 : 2)) +
          pace->streamed * (streamed + precond.streamed) + pace->triangular * precond.triangular);
}

static bool may_be_definite(const kr_study *s) {
  return s->symmetry == KR_HERMITIAN && kr_has_one_sign(&s->survey) && s->survey.smoothness > -1e-4;
}

static double memory_left(const kr_standing *now) {
  const kr_budget *budget = now->study->budget;
  return budget->limit - budget->used + now->precond->arena.charged;
}

static offer cycle_offer(const kr_standing *now, int kind, double iterations, const char *why) {
  const kr_study *s = now->study;
  const double parts = kr_parts(s->dtype);
  const kr_work cycle = {30, 4 * kr_work_of(s->a).streamed + 4 * entries_of(s) * parts, 0};
  const double setup = at_rate(s, coarsening) * parts;
  return (offer){kr_recipe_for(now->settings, kind), setup,
                 setup + iterations * iteration_cost(now, false, cycle), iterations, .why = why};
}

/* Entries of the diagonal's own sign, as in elasticity, mean near-null vectors that it lacks. */
static offer multigrid_offer(const kr_standing *now) {
  const kr_study *s = now->study;
  const bool is_informed = s->known.near_null.values && kr_has_one_sign(&s->survey);
  if (s->symmetry != KR_HERMITIAN || !(is_informed || kr_is_elliptic(&s->survey))) {
    return no_offer;
  }
  return cycle_offer(now, KR_PRECOND_AMG, is_informed ? 25 : 10 + 400 * (1 - s->survey.opposed),
                     is_informed ? "near-null vectors were given" : "A is like a Laplacian");
}

/* The first block is surveyed only if the cost could come under `bar`. */
static offer saddle_offer(const kr_standing *now, double bar) {
  const char *why = "A is a saddle point with a definite first block";
  const offer hoped = cycle_offer(now, KR_PRECOND_SADDLE, 80, why);
  kr_study *s = now->study;
  const kr_known *known = &s->known;
  const bool is_informed = known->fields || known->inverses[0] || known->inverses[1];
  kr_survey first = {0};
  if (s->symmetry != KR_HERMITIAN || (kr_has_one_sign(&s->survey) && !is_informed) ||
      hoped.cost >= bar || !kr_budget_note(s->budget, kr_survey_first_block(s, &first)) ||
      !kr_has_one_sign(&first)) {
    return no_offer;
  }
  const bool is_flow = kr_is_elliptic(&first) && first.opposed > 0.7;
  return is_flow || is_informed ? hoped : cycle_offer(now, KR_PRECOND_SADDLE, 200, why);
}

static bool is_ordered(const kr_study *s) {
  return s->ordering.rows && !s->ordering.is_natural &&
         s->ordering.is_symmetric == (s->symmetry != KR_GENERAL);
}

/* A factorisation that keeps at most `fill` times A's entries, or with 0 all. Until A is ordered,
   it is taken to fill in as a plane mesh would. */
static offer factor_offer(const kr_standing *now, int kind, double fill, double iterations) {
  const kr_study *s = now->study;
  const double n = (double)s->n;
  const double parts = kr_parts(s->dtype);
  const double triangles = s->symmetry == KR_GENERAL ? 2 : 1;
  const double half = entries_of(s) / 2;
  const bool is_guess = kind != KR_PRECOND_ILU0 && !is_ordered(s);
  const double whole = is_ordered(s) ? s->ordering.entries : half * fmax(1.5, log2(n) / 2 - 3);
  const double whole_work = is_ordered(s) ? s->ordering.work : whole * whole / n;
  const double kept = fill > 0 ? fmin(whole, fill * half) : whole;
  if (kept * (triangles + 1) * (4 + 8 * parts) + 150 * n + 30 * half > memory_left(now)) {
    return no_offer;
  }

  const double work = fill > 0 ? fmin(whole_work, 3 * kept * kept / n) : whole_work;
  const double repeats = triangles == 2 ? 2 : 0.6; /* of AMD's count; L D L^H has supernodes */
  const double setup =
      scatter_of(s) * (at_rate(s, factoring) + triangles * 25 * kept) + repeats * parts * work;
  const kr_work solves = {5, 6 * n * parts, 2 * kept * parts};
  return (offer){kr_recipe_for(now->settings, kind),
                 setup,
                 setup + (is_guess ? ordering_cost(s) : 0) +
                     iterations * iteration_cost(now, triangles == 2, solves),
                 iterations,
                 is_guess,
                 fill > 0 ? "an incomplete factorisation is the cheapest that suits"
                          : "its complete factors are affordable"};
}

/* The caller's drop tolerance and fill stand. Otherwise the fill shrinks to fit the memory. */
static offer incomplete_offer(const kr_standing *now, double tolerance, double fill,
                              double iterations) {
  const kr_study *s = now->study;
  const kr_recipe *asked = &now->settings->recipe;
  const int kind = may_be_definite(s)          ? KR_PRECOND_IC
                   : s->symmetry == KR_GENERAL ? KR_PRECOND_ILUT
                                               : KR_PRECOND_ILDL;
  fill = asked->fill > 0 ? asked->fill : fill;
  offer o = factor_offer(now, kind, fill, iterations);
  while (isinf(o.cost) && asked->fill == 0 && fill >= 2) {
    fill /= 2;
    iterations *= 1.5;
    o = factor_offer(now, kind, fill, iterations);
  }
  o.recipe.fill = fill;
  o.recipe.drop_tolerance = asked->drop_tolerance >= 0 ? asked->drop_tolerance : tolerance;
  return o;
}

/* Dropping harms an indefinite matrix more than others, and one of waves most. */
static double hardness_of(const kr_study *s) {
  return s->symmetry == KR_GENERAL || may_be_definite(s) ? 1 : kr_has_one_sign(&s->survey) ? 30 : 3;
}

static offer renewal_offer(const kr_standing *now) {
  const kr_precond *stale = now->precond;
  const double solving =
      (double)now->fresh_iterations * iteration_cost(now, now->is_gmres, stale->work);
  return now->is_stale && now->settings->refresh == KR_REFRESH_AUTO
             ? (offer){stale->recipe, stale->setup_work, stale->setup_work + solving,
                       .why = "it had gone stale"}
             : no_offer;
}

/* Each degree does nearly the work of an iteration, but it starts the Krylov space afresh. */
static offer polynomial_offer(const kr_policy *p, const kr_standing *now) {
  const kr_study *s = now->study;
  if (rank_count_of(s->context) == 1 || !may_be_definite(s) || p->plain_needs == 0) {
    return no_offer;
  }
  const kr_recipe recipe = kr_recipe_for(now->settings, KR_PRECOND_CHEBYSHEV);
  const double degree = (double)kr_chebyshev_degree(&recipe);
  const double iterations = quickening * p->plain_needs / (0.8 * degree);
  const double setup = KR_CHEBYSHEV_PROBES * iteration_cost(now, false, (kr_work){0});
  const kr_work work = kr_chebyshev_work(s, kr_chebyshev_degree(&recipe));
  const double each = iteration_cost(now, false, work) + (degree - 1) * latency;
  return (offer){recipe, setup, setup + iterations * each, iterations,
                 .why = "a polynomial spares sums over the ranks"};
}

/* Blocks leave the coupling between the ranks to the iteration. Solving them exactly turns a
   condition number of h^-2 into about 1 / (H h) (Toselli and Widlund, Domain Decomposition Methods,
   2005), so the iterations fall to about their square root. */
static offer as_blocks(const kr_policy *p, const kr_standing *now, offer o) {
  const double most_needs = 1e4;
  const int ranks = rank_count_of(now->study->context);
  if (ranks > 1 && isfinite(o.cost)) {
    const double more = 2 * sqrt(fmin(p->plain_needs, most_needs) * cbrt(ranks));
    o.cost += (o.cost - o.setup - o.is_guess * ordering_cost(now->study)) * more / o.iterations;
    o.iterations += more;
  }
  return o;
}

static offer local_offer(const kr_standing *now, kr_rung rung, double bar) {
  const kr_study *s = now->study;
  const bool is_general = s->symmetry == KR_GENERAL;
  const double hardness = hardness_of(s);
  switch (rung) {
    case KR_SADDLE:
      return saddle_offer(now, bar);
    case KR_MULTIGRID:
      return multigrid_offer(now);
    case KR_PATTERN:
      return is_general && s->survey.zero == 0 ? factor_offer(now, KR_PRECOND_ILU0, 1, 45)
                                               : no_offer;
    case KR_COARSE:
      return incomplete_offer(now, 1e-3, 4, 25 * hardness);
    case KR_FINE:
      return incomplete_offer(now, 1e-5, 16, 15 * hardness);
    default:
      return factor_offer(now, is_general ? KR_PRECOND_LU : KR_PRECOND_LDL, 0, 3);
  }
}

static offer offer_of(const kr_policy *p, const kr_standing *now, kr_rung rung, double bar) {
  switch (rung) {
    case KR_PLAIN:
      return (offer){.recipe.kind = KR_PRECOND_AUTO, .why = "nothing else did better"};
    case KR_RENEWAL:
      return renewal_offer(now);
    case KR_POLYNOMIAL:
      return polynomial_offer(p, now);
    default:
      return as_blocks(p, now, local_offer(now, rung, bar));
  }
}

/* What a rung must cost less than: going on, and, if it has to be set up, what may be staked. */
typedef struct limits {
  double going_on, stake;
} limits;

/* The cheapest other rung, or else KR_RUNGS. One that has been tried costs what it showed. */
static kr_rung cheapest(const kr_policy *p, const kr_standing *now, bool is_surveyed, limits most,
                        offer *best) {
  const bool is_automatic = now->settings->recipe.kind == KR_PRECOND_AUTO;
  kr_rung found = KR_RUNGS;
  *best = (offer){.cost = most.going_on};
  for (kr_rung rung = KR_PLAIN; rung < KR_RUNGS; rung++) {
    const kr_experience *past = &p->past[rung];
    const bool is_open =
        rung == KR_RENEWAL || (is_automatic && (rung == KR_PLAIN ? past->tries > 0 : is_surveyed));
    if (!is_open || rung == p->rung || (past->tries >= MOST_TRIES && rung != KR_PLAIN) ||
        isinf(past->cost)) {
      continue;
    }
    const double bar = rung == KR_PLAIN ? best->cost : fmin(best->cost, most.stake);
    offer o = offer_of(p, now, rung, bar);
    o.cost = past->tries > 0 && isfinite(o.cost) ? o.setup + past->cost : o.cost;
    if (o.cost < bar) {
      *best = o;
      found = rung;
    }
  }
  return found;
}

/* The entries may not fit in the memory, or may hold a NaN. Then it goes on without them. */
static kr_status look_at_entries(const kr_standing *now, bool *is_surveyed) {
  kr_study *s = now->study;
  const double usual_limit = fmax(2e9, 40 * entries_of(s) * (4 + 8 * kr_parts(s->dtype)));
  s->budget->limit = now->settings->memory_limit > 0 ? now->settings->memory_limit : usual_limit;
  const kr_status status = kr_study_entries(s);
  *is_surveyed = kr_budget_note(s->budget, status);
  return status == KR_DEVICE_ERROR ? status : KR_OK;
}

/* Finds the cheapest rung. It surveys the matrix only if that could pay, and orders it only if a
   factorisation seems to be that rung. */
static kr_status shop(kr_policy *p, const kr_standing *now, limits most, kr_rung *rung,
                      offer *best) {
  kr_study *s = now->study;
  bool is_surveyed = false;
  if (now->settings->recipe.kind == KR_PRECOND_AUTO && s->a->has_entries &&
      fmin(most.going_on, most.stake) > at_rate(s, surveying) + at_rate(s, factoring)) {
    KR_TRY(look_at_entries(now, &is_surveyed));
  }
  if (is_surveyed && p->rung == KR_PLAIN) {
    most.going_on *= may_be_definite(s) ? quickening : slowing;
  }
  *rung = cheapest(p, now, is_surveyed, most, best);
  if (best->is_guess) {
    p->staked += ordering_cost(s);
    if (!kr_budget_note(s->budget, kr_study_order(s, s->symmetry != KR_GENERAL, false))) {
      p->past[KR_COARSE].cost = p->past[KR_FINE].cost = p->past[KR_COMPLETE].cost = INFINITY;
    }
    *rung = cheapest(p, now, is_surveyed, most, best);
  }
  return KR_OK;
}

static void move_to(kr_policy *p, kr_rung rung, const offer *o) {
  p->rung = rung == KR_RENEWAL ? p->rung : rung;
  p->recipe = o->recipe;
  p->most_work =
      rung == KR_RENEWAL ? 0 : 10 * o->setup + trifle; /* pivoting can undo the forecast */
  p->staked += o->setup;
  p->trial = (int64_t)fmin(o->iterations, LONGEST_TRIAL);
}

kr_policy kr_policy_start(const kr_settings *settings, const kr_known *known) {
  if (known && (known->inverses[0] || known->inverses[1])) {
    return (kr_policy){KR_SADDLE,
                       kr_recipe_for(settings, KR_PRECOND_SADDLE),
                       .trial = LONGEST_TRIAL,
                       .reason = "the inverse of a block was given",
                       .past[KR_PLAIN].tries = 1,
                       .past[KR_PLAIN].cost = DBL_MAX / 2};
  }
  return (kr_policy){.reason = "it is the cheapest to set up"};
}

void kr_policy_begin(kr_policy *p, const kr_standing *now) {
  p->began = p->looked = now->iterations;
  p->next_look = now->iterations + kr_max(FIRST_LOOK, p->trial);
  p->excess = p->first_excess = now->excess;
}

/* Takes in the iterations since the last look, and returns the cost of one. */
static double account(kr_policy *p, const kr_standing *now) {
  const double each = iteration_cost(now, now->is_gmres, now->precond->work);
  p->spent += each * (double)(now->iterations - p->looked);
  return each;
}

static double stake_of(const kr_policy *p) {
  return daring * p->spent - p->staked;
}

/* The iterations that are left, at the recent rate. A good preconditioner can converge in steps, so
   its earlier rate counts too. */
static double forecast(const kr_policy *p, const kr_standing *now) {
  const double recent = log(p->excess / now->excess) / (double)(now->iterations - p->looked);
  const double overall = log(p->first_excess / now->excess) / (double)(now->iterations - p->began);
  const double gain = p->rung == KR_PLAIN ? recent : fmax(recent, overall / 2);
  return gain > 0 ? log(now->excess) / gain : INFINITY;
}

static bool is_exact(const kr_standing *now) {
  return now->precond->info.is_complete && !now->is_stale;
}

/* Where complete factors fall short, no other rung that has to be set up would do better. */
static void close_the_weaker(kr_policy *p, const kr_standing *now) {
  for (kr_rung rung = KR_MULTIGRID; is_exact(now) && rung < KR_RUNGS; rung++) {
    p->past[rung].cost = INFINITY;
  }
}

static void explain(kr_policy *p, int64_t taken, double left, const offer *o, double each) {
  char more[48] = "it had all but stalled";
  char cost[64] = "";
  if (left < 1e6) {
    snprintf(more, sizeof more, "some %.0f more seemed needed", left);
  }
  if (o->setup > 0) {
    snprintf(cost, sizeof cost, ", for the work of about %.0f of those", ceil(o->cost / each));
  }
  snprintf(p->reason, sizeof p->reason, "after %" PRId64 " iterations %s; %s%s", taken, more,
           o->why, cost);
}

kr_status kr_policy_review(kr_policy *p, const kr_standing *now, bool *moves) {
  const double progress = 0.9;
  const double each = account(p, now);
  const double left = forecast(p, now);
  const int64_t taken = now->iterations - p->began;
  const bool is_useless = p->rung != KR_PLAIN && now->excess > progress * p->first_excess;
  p->looked = now->iterations;
  p->next_look = now->iterations + kr_max(FIRST_LOOK, taken / 2);
  p->excess = now->excess;
  p->plain_needs = p->rung == KR_PLAIN ? (double)taken + left : p->plain_needs;

  kr_rung rung = KR_RUNGS;
  offer o;
  close_the_weaker(p, now);
  KR_TRY(shop(p, now, (limits){left * each, stake_of(p)}, &rung, &o));
  *moves = rung != KR_RUNGS;
  if (*moves) {
    explain(p, taken, left, &o, each);
    p->past[p->rung].tries += rung == KR_RENEWAL ? 0 : is_useless ? MOST_TRIES : 1;
    p->past[p->rung].cost = fmin(slowing * left * each, DBL_MAX / 2);
    move_to(p, rung, &o);
  }
  return KR_OK;
}

/* If nothing else is left, the plain rung finishes what it began, and has the last word on why. */
kr_status kr_policy_recover(kr_policy *p, const kr_standing *now, kr_outcome outcome, bool *moves) {
  const double roundings = 100;
  const bool is_doubtful = outcome == KR_INCONSISTENT || outcome == KR_ACCURACY_LIMIT;
  account(p, now);
  p->looked = now->iterations;
  *moves = false;
  if (outcome == KR_ACCURACY_LIMIT &&
      ((is_exact(now) && now->precond->info.perturbed == 0) ||
       now->residual <= roundings * kr_epsilon(now->study->dtype))) {
    return KR_OK;
  }

  kr_rung rung = KR_RUNGS;
  offer o;
  const bool can_go_back = p->rung != KR_PLAIN && isfinite(p->past[KR_PLAIN].cost);
  const double stake = can_go_back   ? stake_of(p)
                       : is_doubtful ? persistence * (p->spent + p->staked) + trifle
                                     : DBL_MAX;
  close_the_weaker(p, now);
  KR_TRY(shop(p, now, (limits){DBL_MAX, stake}, &rung, &o));
  p->past[p->rung].cost = rung == KR_RENEWAL ? 0 : INFINITY;
  if (rung == KR_RUNGS && now->settings->recipe.kind == KR_PRECOND_AUTO &&
      isfinite(p->past[KR_PLAIN].cost)) {
    rung = KR_PLAIN;
    o = offer_of(p, now, rung, INFINITY);
  }
  *moves = rung != KR_RUNGS;
  if (*moves) {
    snprintf(p->reason, sizeof p->reason, "the last %s%s; %s",
             outcome == KR_FAILED ? "could not be set up" : "ended with ",
             outcome == KR_FAILED ? "" : kr_outcome_name(outcome), o.why);
    move_to(p, rung, &o);
  }
  return KR_OK;
}
