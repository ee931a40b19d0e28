/* The searches and samples behind em.check. */
#include "bind/problem.h"
#include "bind/set.h"
#include "stochastic/search.h"

#include <math.h>
#include <string.h>

enum { NATIVE = 1, REQUEST };

/* The solutions are one point, a set, or the request's function `nearest`. */
typedef struct {
    lua_State *L;
    em_context *ctx;
    size_t d;
    const double *point;
    const em_set *set;
    double *work;
    bool by_callback;
} solutions;

static int call_nearest(lua_State *L)
{
    const solutions *self = lua_touserdata(L, 2);
    const double *x = lua_touserdata(L, 3);
    double *solution = lua_touserdata(L, 4);
    lua_settop(L, 1);
    memcpy(em_lua_push_vector(L, self->d)->data, x, self->d * sizeof *x);
    lua_call(L, 1, 1);
    memcpy(solution, em_lua_check_sized(L, -1, self->d, "the nearest solution"),
           self->d * sizeof *x);
    return 0;
}

static void nearest(void *user, const double *x, double *solution)
{
    solutions *self = user;
    memcpy(solution, self->point, self->d * sizeof *x);
    if (self->set) {
        em_project(self->set, 1, x, solution, self->work);
    } else if (self->by_callback && self->ctx->status == EM_OK) {
        lua_pushcfunction(self->L, call_nearest);
        lua_getfield(self->L, REQUEST, "nearest");
        lua_pushlightuserdata(self->L, self);
        lua_pushlightuserdata(self->L, (void *)x);
        lua_pushlightuserdata(self->L, solution);
        if (lua_pcall(self->L, 4, 0, 0) != LUA_OK)
            em_fail(self->ctx, EM_CALLBACK, "the solution function failed");
    }
}

/* NULL if absent. */
static const em_set *set_field(lua_State *L, em_context *ctx, const char *key, size_t d)
{
    bool given = lua_getfield(L, REQUEST, key) != LUA_TNIL;
    const em_set *set = given ? em_lua_check_set(L, ctx, lua_gettop(L), d) : NULL;
    lua_pop(L, 1);
    return set;
}

static size_t count_field(lua_State *L, const char *key)
{
    return (size_t)em_lua_integer_field(L, REQUEST, key, 0);
}

static em_search read_search(lua_State *L, em_context *ctx, size_t d)
{
    const em_array *hints = em_lua_array_field(L, REQUEST, "hints");
    const em_array *anchor = em_lua_array_field(L, REQUEST, "anchor");
    em_search search = {.region = set_field(L, ctx, "region", d),
                        .anchor = anchor ? anchor->data : NULL,
                        .hints = hints ? hints->data : NULL,
                        .hint_count = hints ? em_array_size(hints) / d : 0,
                        .probes = count_field(L, "probes"),
                        .starts = count_field(L, "starts"),
                        .measure_cancellation =
                            em_lua_boolean_field(L, REQUEST, "measure_cancellation"),
                        .rng = em_rng_seed(count_field(L, "seed"), 2 + count_field(L, "round"))};
    luaL_argcheck(L, search.region && anchor && em_array_size(anchor) == d && search.starts > 0,
                  REQUEST, "incomplete search");
    return search;
}

static void push_witness(lua_State *L, const em_ratio *ratio, const em_witness *witness)
{
    size_t d = ratio->subject->problem->d;
    lua_newtable(L);
    em_lua_set_integer(L, "skipped", (lua_Integer)witness->skipped);
    if (witness->reading.cost == INFINITY)
        return;
    em_lua_set_vector(L, "x", d, witness->points);
    if (em_ratio_is_of_pair(ratio))
        em_lua_set_vector(L, "y", d, witness->points + d);
    em_lua_set_number(L, "ratio", witness->reading.ratio);
    em_lua_set_number(L, "distance", witness->reading.distance);
    em_lua_set_number(L, "excess", witness->reading.excess);
    em_lua_set_number(L, "rounding", witness->reading.rounding);
    em_lua_set_number(L, "error", witness->error);
    em_lua_set_number(L, "cancelled", witness->cancelled);
    em_lua_set_number(L, "unit", ratio->unit);
    em_lua_set_integer(L, "draw", (lua_Integer)witness->draw + 1);
    em_lua_set_boolean(L, "unbounded", witness->unbounded);
}

/* search_ratio(native, request) -> what was found; it has no `x` if no point gives a ratio */
static int search_ratio(lua_State *L)
{
    static const char *const kinds[] = {"lipschitz",  "value",     "pl",     "growth",
                                        "smoothness", "curvature", "spread", NULL};
    static const char *const subjects[] = {"risk", "loss", "sample", NULL};
    luaL_checktype(L, REQUEST, LUA_TTABLE);
    em_context *ctx = em_lua_context(L);
    const em_problem *problem = em_lua_check_problem(L, ctx, NATIVE);
    size_t d = problem->d;
    em_search search = read_search(L, ctx, d);
    solutions found = {L, ctx, d, search.anchor, set_field(L, ctx, "solutions", d), NULL, false};
    found.by_callback = em_lua_boolean_field(L, REQUEST, "nearest");
    found.work = EM_NEW(ctx, double, found.set ? em_set_work_size(found.set, 1) : 0);
    em_witness witness = {.points = EM_NEW(ctx, double, 2 * d)};
    em_subject subject;
    em_ratio ratio = {.kind = (em_ratio_kind)em_lua_choice_field(L, REQUEST, "ratio", kinds),
                      .subject = &subject,
                      .p = em_lua_number_field(L, REQUEST, "p", 2),
                      .power = em_lua_number_field(L, REQUEST, "power", 2),
                      .offset = em_lua_number_field(L, REQUEST, "offset", 0),
                      .near = em_lua_number_field(L, REQUEST, "near", 0),
                      .far = em_lua_number_field(L, REQUEST, "far", INFINITY),
                      .nearest = nearest,
                      .user = &found};
    em_subject_kind of = (em_subject_kind)em_lua_choice_field(L, REQUEST, "of", subjects);
    em_rng draws = em_rng_seed(count_field(L, "draw_seed"), 1);
    em_lua_check(L, ctx, ctx->status);
    em_lua_check(L, ctx, em_subject_init(problem, of, draws, count_field(L, "draws"), &subject));
    if (em_lua_boolean_field(L, REQUEST, "from_anchor"))
        ratio.least = em_subject_value(&subject, search.anchor, NULL);
    em_lua_check(L, ctx, ctx->status);
    em_lua_check(L, ctx, em_search_ratio(&ratio, &search, &witness));
    push_witness(L, &ratio, &witness);
    return 1;
}

/* sample_noise(native, seed, count, x, y?) -> what em_sample_noise gives for trial 1 */
static int sample_noise(lua_State *L)
{
    em_rng rng = em_rng_seed((uint64_t)luaL_checkinteger(L, 2), 1);
    size_t count = (size_t)luaL_checkinteger(L, 3);
    lua_settop(L, 5);
    em_context *ctx = em_lua_context(L);
    const em_problem *problem = em_lua_check_problem(L, ctx, NATIVE);
    const double *x = em_lua_check_sized(L, 4, problem->d, "x");
    const double *y = lua_isnil(L, 5) ? NULL : em_lua_check_sized(L, 5, problem->d, "y");
    double *out = em_lua_push_vector(L, count)->data;
    em_lua_check(L, ctx, em_sample_noise(problem, rng, count, x, y, out));
    return 1;
}

void em_bind_check(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"search_ratio", search_ratio}, {"sample_noise", sample_noise}, {0}};
    luaL_setfuncs(L, functions, 0);
}
