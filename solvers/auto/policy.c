/* A solve starts with what costs nothing to set up. At intervals it forecasts, from the rate of
   convergence, what finishing would cost, and moves to the cheapest rung that would cost less. The
   rate can mislead, so all its set-ups together cost no more than a few times its iterations. */
#include "solvers/auto/policy.h"

#include <inttypes.h>
#include <stdio.h>

enum {
  FIRST_LOOK = 16,    /* iterations, after which each look comes half as late again */
  LONGEST_TRIAL = 80, /* before the first look at a new preconditioner */
  MOST_TRIES = 2      /* a rung can be returned to, if its successors do worse */
};

/* The most that is staked, over what has been spent: on a forecast, and after an outcome that
   probably no preconditioner can mend. */
static const double daring = 6;
static const double persistence = 100;

/* Work that is never grudged: about a second's. */
static const double trifle = 1e9;

/* The cost of a rung that is taken only for want of another. An infinite one would rule it out. */
static const double last_resort = DBL_MAX / 2;

int kr_policy_reductions(const kr_operator *a, const kr_settings *settings) {
  if (settings->reductions != KR_REDUCTIONS_AUTO) {
    return settings->reductions;
  }
  return kr_one_sum_pays(a) ? KR_REDUCTIONS_ONE : KR_REDUCTIONS_TWO;
}

/* Jacobi makes an iteration half as dear again, which a diagonal must vary this much to repay. */
bool kr_policy_scales(double spread) {
  return spread > 4;
}

/* What a rung must cost less than: going on, and, if it has to be set up, what may be staked. */
typedef struct limits {
  double going_on, stake;
} limits;

/* The cheapest other rung, or else KR_RUNGS. One that has been tried costs what it showed. */
static kr_rung cheapest(const kr_policy *p, const kr_standing *now, bool is_surveyed, limits most,
                        kr_offer *best) {
  const bool is_automatic = now->settings->recipe.kind == KR_PRECOND_AUTO;
  kr_rung found = KR_RUNGS;
  *best = (kr_offer){.cost = most.going_on};
  for (kr_rung rung = KR_PLAIN; rung < KR_RUNGS; rung++) {
    const kr_experience *past = &p->past[rung];
    const bool is_open =
        rung == KR_RENEWAL || (is_automatic && (rung == KR_PLAIN ? past->tries > 0 : is_surveyed));
    if (!is_open || rung == p->rung || (past->tries >= MOST_TRIES && rung != KR_PLAIN) ||
        isinf(past->cost)) {
      continue;
    }
    const double bar = rung == KR_PLAIN ? best->cost : fmin(best->cost, most.stake);
    kr_offer o = kr_offer_of(now, rung, p->plain_needs, bar);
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
  const double least_bytes = 2e9;
  const double copies = 40;
  kr_study *s = now->study;
  const double usual_limit = fmax(least_bytes, copies * kr_bytes_of_entries(s));
  s->budget->limit = now->settings->memory_limit > 0 ? now->settings->memory_limit : usual_limit;
  const kr_status status = kr_study_entries(s);
  *is_surveyed = kr_budget_note(s->budget, status);
  return status == KR_DEVICE_ERROR ? status : KR_OK;
}

/* Finds the cheapest rung. It surveys the matrix only if that could pay, and orders it only if a
   factorisation seems to be that rung. */
static kr_status shop(kr_policy *p, const kr_standing *now, limits most, kr_rung *rung,
                      kr_offer *best) {
  kr_study *s = now->study;
  bool is_surveyed = false;
  if (now->settings->recipe.kind == KR_PRECOND_AUTO && s->a->has_entries &&
      fmin(most.going_on, most.stake) > kr_least_setup_cost(s)) {
    KR_TRY(look_at_entries(now, &is_surveyed));
  }
  if (is_surveyed && p->rung == KR_PLAIN) {
    most.going_on *= kr_may_be_definite(s) ? kr_quickening : kr_slowing;
  }
  *rung = cheapest(p, now, is_surveyed, most, best);
  if (best->is_guess) {
    p->staked += kr_ordering_cost(s);
    if (!kr_budget_note(s->budget, kr_study_order(s, s->symmetry != KR_GENERAL, false))) {
      p->past[KR_COARSE].cost = p->past[KR_FINE].cost = p->past[KR_COMPLETE].cost = INFINITY;
    }
    *rung = cheapest(p, now, is_surveyed, most, best);
  }
  return KR_OK;
}

static void move_to(kr_policy *p, kr_rung rung, const kr_offer *o) {
  const double overrun = 10; /* pivoting can undo the forecast */
  p->rung = rung == KR_RENEWAL ? p->rung : rung;
  p->recipe = o->recipe;
  p->most_work = rung == KR_RENEWAL ? 0 : overrun * o->setup + trifle;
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
                       .past[KR_PLAIN].cost = last_resort};
  }
  return (kr_policy){.reason = "it is the cheapest to set up"};
}

static double stake_of(const kr_policy *p) {
  return daring * p->spent - p->staked;
}

static int64_t look_after(int64_t taken) {
  return taken + kr_max(FIRST_LOOK, taken / 2);
}

/* A look costs a check, and none can lead to a move until the stake covers the least set-up, which
   on a GPU takes long. The one before that is needed for the rate. Ranks would disagree on it. */
static int64_t first_look(const kr_policy *p, const kr_standing *now) {
  const kr_study *s = now->study;
  int64_t taken = kr_max(FIRST_LOOK, p->trial);
  if (p->rung != KR_PLAIN || now->is_stale || now->columns == 0 || s->context->ranks) {
    return taken;
  }
  const double each = kr_iteration_cost(now, now->is_gmres, now->precond->work);
  while (stake_of(p) + daring * each * (double)look_after(taken) < kr_least_setup_cost(s)) {
    taken = look_after(taken);
  }
  return taken;
}

void kr_policy_begin(kr_policy *p, const kr_standing *now) {
  p->began = p->looked = now->iterations;
  p->next_look = now->iterations + first_look(p, now);
  p->residual = p->first_residual = now->residual;
}

/* Takes in the iterations since the last look, and returns the cost of one. */
static double account(kr_policy *p, const kr_standing *now) {
  const double each = kr_iteration_cost(now, now->is_gmres, now->precond->work);
  p->spent += each * (double)(now->iterations - p->looked);
  return each;
}

/* The iterations that are left, at the recent rate. A good preconditioner can converge in steps, so
   its earlier rate counts too. */
static double forecast(const kr_policy *p, const kr_standing *now) {
  const double recent = log(p->residual / now->residual) / (double)(now->iterations - p->looked);
  const double overall =
      log(p->first_residual / now->residual) / (double)(now->iterations - p->began);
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

static void explain(kr_policy *p, int64_t taken, double left, const kr_offer *o, double each) {
  const double endless = 1e6;
  char more[48] = "it had all but stalled";
  char cost[64] = "";
  if (left < endless) {
    snprintf(more, sizeof more, "some %.0f more seemed needed", left);
  }
  if (o->setup > 0) {
    snprintf(cost, sizeof cost, ", for the work of about %.0f of those", ceil(o->cost / each));
  }
  snprintf(p->reason, sizeof p->reason, "after %" PRId64 " iterations %s; %s%s", taken, more,
           o->why, cost);
}

kr_status kr_policy_review(kr_policy *p, const kr_standing *now, bool *moves) {
  const double progress = 0.9; /* a rung that leaves more of its first residual is useless */
  const double each = account(p, now);
  const double left = forecast(p, now);
  const int64_t taken = now->iterations - p->began;
  const bool is_useless = p->rung != KR_PLAIN && now->residual > progress * p->first_residual;
  p->looked = now->iterations;
  p->next_look = p->began + look_after(taken);
  p->residual = now->residual;
  p->plain_needs = p->rung == KR_PLAIN ? (double)taken + left : p->plain_needs;

  kr_rung rung = KR_RUNGS;
  kr_offer o;
  close_the_weaker(p, now);
  KR_TRY(shop(p, now, (limits){left * each, stake_of(p)}, &rung, &o));
  *moves = rung != KR_RUNGS;
  if (*moves) {
    explain(p, taken, left, &o, each);
    p->past[p->rung].tries += rung == KR_RENEWAL ? 0 : is_useless ? MOST_TRIES : 1;
    p->past[p->rung].cost = fmin(kr_slowing * left * each, last_resort);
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
  kr_offer o;
  const bool can_go_back = p->rung != KR_PLAIN && isfinite(p->past[KR_PLAIN].cost);
  const double stake = can_go_back || now->has_passed ? stake_of(p)
                       : is_doubtful ? persistence * (p->spent + p->staked) + trifle
                                     : DBL_MAX;
  close_the_weaker(p, now);
  KR_TRY(shop(p, now, (limits){DBL_MAX, stake}, &rung, &o));
  p->past[p->rung].cost = rung == KR_RENEWAL ? 0 : INFINITY;
  if (rung == KR_RUNGS && now->settings->recipe.kind == KR_PRECOND_AUTO && !now->has_passed &&
      isfinite(p->past[KR_PLAIN].cost)) {
    rung = KR_PLAIN;
    o = kr_offer_of(now, rung, p->plain_needs, INFINITY);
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
