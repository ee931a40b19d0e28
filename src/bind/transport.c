/* Transport and barycenters. lua/ermine/transport/ checks the shapes. */
#include "transport/transport.h"
#include "bind/solver.h"
#include "stats/normal.h"
#include "transport/barycenter.h"
#include "transport/line.h"
#include "transport/population.h"

#include <string.h>

/* Sets the fields of the table on top of the stack from the values at `first` and after. */
static void set_fields(lua_State *L, int first, const char *const names[])
{
    for (int k = 0; names[k]; k++) {
        lua_pushvalue(L, first + k);
        lua_setfield(L, -2, names[k]);
    }
}

/* transport(options, a, b, cost, reg) -> result */
static int transport(lua_State *L)
{
    const em_array *a = em_lua_check_array(L, 2), *b = em_lua_check_array(L, 3);
    const em_array *cost = em_lua_check_array(L, 4);
    luaL_argcheck(L, cost->rows == a->rows && cost->cols == b->rows, 4, "wrong shape");
    em_transport problem = {.cost = {.rows = cost->rows, .cols = cost->cols, .entries = cost->data},
                            .a = a->data,
                            .b = b->data,
                            .reg = luaL_optnumber(L, 5, 0)};
    em_context *ctx = em_lua_context(L);
    em_monitor monitor = em_lua_start_monitor(L, 1, ctx);
    problem.plan = em_lua_push_matrix(L, cost->rows, cost->cols)->data;
    problem.f = em_lua_push_vector(L, cost->rows)->data;
    problem.g = em_lua_push_vector(L, cost->cols)->data;
    em_lua_check(L, ctx, em_transport_solve(&monitor, &problem));
    em_lua_push_result(L, &monitor);
    set_fields(L, lua_gettop(L) - 3, (const char *const[]){"plan", "f", "g", NULL});
    em_lua_set_number(L, "cost", problem.plan_cost);
    return 1;
}

/* line_transport(options, a, b, x, y, power) -> result, the number of moves */
static int line_transport(lua_State *L)
{
    const em_array *a = em_lua_check_array(L, 2), *b = em_lua_check_array(L, 3);
    const em_array *x = em_lua_check_array(L, 4), *y = em_lua_check_array(L, 5);
    size_t rows = a->rows, cols = b->rows;
    luaL_argcheck(L, x->rows == rows && y->rows == cols, 4, "wrong shape");
    double power = luaL_checknumber(L, 6);
    em_context *ctx = em_lua_context(L);
    em_monitor monitor = em_lua_start_monitor(L, 1, ctx);
    em_moves moves = {0};
    moves.from = em_lua_push_vector(L, rows + cols)->data;
    moves.to = em_lua_push_vector(L, rows + cols)->data;
    moves.mass = em_lua_push_vector(L, rows + cols)->data;
    double *f = em_lua_push_vector(L, rows)->data, *g = em_lua_push_vector(L, cols)->data;
    em_lua_check(L, ctx,
                 em_line_transport(&monitor, rows, x->data, a->data, cols, y->data, b->data, power,
                                   &moves, f, g));
    em_lua_push_result(L, &monitor);
    set_fields(L, lua_gettop(L) - 5, (const char *const[]){"from", "to", "mass", "f", "g", NULL});
    lua_pushinteger(L, (lua_Integer)moves.count);
    return 2;
}

static void read_grid(lua_State *L, int options, em_barycenter_problem *problem)
{
    lua_getfield(L, options, "grid");
    problem->axes = (size_t)luaL_len(L, -1);
    if (problem->axes > EM_MAX_AXES)
        em_lua_fail(L, "grid has %zu axes; the limit is %d", problem->axes, EM_MAX_AXES);
    problem->cost.rows = 1;
    for (size_t k = 0; k < problem->axes; k++) {
        lua_geti(L, -1, (lua_Integer)k + 1);
        const em_array *axis = em_lua_check_array(L, -1);
        problem->points[k] = axis->data;
        problem->cost.cols = problem->cost.rows *= problem->sizes[k] = axis->rows;
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

/* barycenter(options, measures, weights, held) -> result, with f and g if x is held */
static int barycenter(lua_State *L)
{
    const em_array *measures = em_lua_check_array(L, 2), *weights = em_lua_check_array(L, 3);
    const em_array *held = em_lua_test_array(L, 4), *cost = em_lua_array_field(L, 1, "cost");
    em_barycenter_problem problem = {
        .count = measures->rows,
        .measures = measures->data,
        .weights = weights->data,
        .reg = em_lua_number_field(L, 1, "reg", 0),
        .method = (em_barycenter_method)em_lua_choice_field(L, 1, "method", em_barycenter_methods),
        .seed = (uint64_t)em_lua_integer_field(L, 1, "seed", 0),
        .held = held ? held->data : NULL};
    if (cost)
        problem.cost = (em_cost){.rows = cost->rows, .cols = cost->cols, .entries = cost->data};
    else
        read_grid(L, 1, &problem);
    size_t rows = problem.cost.rows;
    luaL_argcheck(L,
                  measures->cols == problem.cost.cols && weights->rows == measures->rows &&
                      (!held || (held->rows == rows && measures->rows == 1)),
                  2, "wrong shape");
    em_context *ctx = em_lua_context(L);
    em_monitor monitor = em_lua_start_monitor(L, 1, ctx);
    int first = lua_gettop(L) + 1;
    problem.x = em_lua_push_vector(L, rows)->data;
    if (held) {
        problem.f = em_lua_push_vector(L, rows)->data;
        problem.g = em_lua_push_vector(L, measures->cols)->data;
    }
    em_lua_check(L, ctx, em_barycenter_solve(&monitor, &problem));
    em_lua_push_result(L, &monitor);
    set_fields(L, first + !!held, (const char *const[]){held ? "f" : "x", held ? "g" : NULL, NULL});
    em_lua_set_number(L, "cost", problem.plan_cost);
    return 1;
}

typedef struct {
    lua_State *L;
    em_context *ctx;
    size_t size;
} source;

static em_status call_draw(void *data, double *q)
{
    const source *from = data;
    lua_pushvalue(from->L, 3);
    if (lua_pcall(from->L, 0, 1, 0) != LUA_OK)
        return em_fail(from->ctx, EM_CALLBACK, "the callback raised an error");
    const em_array *measure = em_lua_test_array(from->L, -1);
    if (!measure || em_array_size(measure) != from->size)
        return em_fail(from->ctx, EM_INVALID, "a draw must have %zu entries", from->size);
    memcpy(q, measure->data, from->size * sizeof *q);
    lua_pop(from->L, 1);
    return EM_OK;
}

/* population_barycenter(options, cost, draw) -> { x, and any value, low, high } */
static int population_barycenter(lua_State *L)
{
    const em_array *cost = em_lua_check_array(L, 2);
    source from = {L, em_lua_context(L), cost->cols};
    em_population_barycenter problem = {
        .cost = {.rows = cost->rows, .cols = cost->cols, .entries = cost->data},
        .draw = call_draw,
        .data = &from,
        .n = (size_t)em_lua_integer_field(L, 1, "n", 1),
        .validation = (size_t)em_lua_integer_field(L, 1, "validation", 0),
        .kernel = em_lua_choice_field(L, 1, "method",
                                      (const char *const[]){"mirror_descent", "kernel", NULL}),
        .step_scale = em_lua_number_field(L, 1, "step_scale", 1),
        .confidence = em_lua_number_field(L, 1, "confidence", 0.95)};
    lua_newtable(L);
    problem.x = em_lua_push_vector(L, cost->rows)->data;
    lua_setfield(L, -2, "x");
    em_lua_check(L, from.ctx, em_population_solve(from.ctx, &problem));
    if (problem.validation) {
        em_lua_set_number(L, "value", problem.value);
        em_lua_set_number(L, "low", problem.low);
        em_lua_set_number(L, "high", problem.high);
    }
    return 1;
}

/* gibbs_plan(cost, f, g, reg, a, b) -> the plan, in the place of the cost */
static int gibbs_plan(lua_State *L)
{
    const em_array *cost = em_lua_check_array(L, 1);
    em_transport problem = {.cost = {.rows = cost->rows, .cols = cost->cols, .entries = cost->data},
                            .f = em_lua_check_array(L, 2)->data,
                            .g = em_lua_check_array(L, 3)->data,
                            .reg = luaL_checknumber(L, 4),
                            .a = em_lua_check_array(L, 5)->data,
                            .b = em_lua_check_array(L, 6)->data,
                            .plan = cost->data};
    em_context *ctx = em_lua_context(L);
    em_lua_check(L, ctx, em_plan_of_potentials(ctx, &problem));
    lua_pushvalue(L, 1);
    return 1;
}

/* binned_normal(points, deviation) -> masses */
static int binned_normal(lua_State *L)
{
    const em_array *points = em_lua_check_array(L, 1);
    double deviation = luaL_checknumber(L, 2);
    em_bin_normal(points->rows, points->data, 0, deviation, 1,
                  em_lua_push_vector(L, points->rows)->data);
    return 1;
}

/* cost_of_points(x, y, p, power) -> matrix */
static int cost_of_points(lua_State *L)
{
    const em_array *x = em_lua_check_array(L, 1), *y = em_lua_check_array(L, 2);
    luaL_argcheck(L, x->cols == y->cols, 2, "wrong shape");
    double p = luaL_checknumber(L, 3), power = luaL_checknumber(L, 4);
    em_context *ctx = em_lua_context(L);
    double *out = em_lua_push_matrix(L, x->rows, y->rows)->data;
    em_lua_check(
        L, ctx, em_cost_of_points(ctx, x->rows, x->data, y->rows, y->data, x->cols, p, power, out));
    return 1;
}

void em_bind_transport(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"transport", transport},           {"line_transport", line_transport},
        {"barycenter", barycenter},         {"population_barycenter", population_barycenter},
        {"gibbs_plan", gibbs_plan},         {"binned_normal", binned_normal},
        {"cost_of_points", cost_of_points}, {0}};
    luaL_setfuncs(L, functions, 0);
}
