#include "bind/bind.h"
#include "overfit/families.h"
#include "overfit/pairs.h"
#include "overfit/survey.h"

#include <math.h>
#include <string.h>

#define CLASS_TYPE "ermine.class"
#define SURVEY_TYPE "ermine.survey"

/* Both types own their memory until they are closed, and keep the Lua values they point into. */
typedef struct {
    em_context memory;
    bool closed;
    union {
        em_class class;
        em_survey survey;
    };
} handle;

static int close_handle(lua_State *L)
{
    handle *self = lua_touserdata(L, 1);
    em_release(&self->memory, NULL);
    self->closed = true;
    return 0;
}

static handle *push_handle(lua_State *L, const char *type)
{
    int count = lua_gettop(L);
    handle *self = lua_newuserdatauv(L, sizeof *self, count);
    memset(self, 0, sizeof *self);
    luaL_setmetatable(L, type);
    for (int index = 1; index <= count; index++) {
        lua_pushvalue(L, index);
        lua_setiuservalue(L, -2, index);
    }
    return self;
}

static handle *check_handle(lua_State *L, const char *type)
{
    handle *self = luaL_checkudata(L, 1, type);
    luaL_argcheck(L, !self->closed, 1, "closed");
    return self;
}

static const em_class *check_class(lua_State *L)
{
    return &check_handle(L, CLASS_TYPE)->class;
}

/* overfit.class(losses) -> class, {binary, best, total, level_total, size} */
static int new_class(lua_State *L)
{
    const em_array *losses = em_lua_check_array(L, 1);
    luaL_argcheck(L, em_array_size(losses) > 0, 1, "empty");
    handle *self = push_handle(L, CLASS_TYPE);
    const em_class *class = &self->class;
    em_lua_check(L, &self->memory, em_class_init(&self->memory, losses, &self->class));
    lua_newtable(L);
    em_lua_set_boolean(L, "binary", class->bits);
    em_lua_set_integer(L, "best", (lua_Integer) class->order[0] + 1);
    em_lua_set_vector(L, "total", class->columns, class->total);
    em_lua_set_vector(L, "level_total", class->levels, class->level_total);
    double *size = em_lua_set_vector(L, "size", class->levels, NULL);
    for (size_t rank = 0; rank < class->columns; rank++)
        size[class->level[class->order[rank]]] = (double)rank + 1;
    return 2;
}

/* class:copies() -> a vector */
static int copies(lua_State *L)
{
    const em_class *class = check_class(L);
    em_context *ctx = em_lua_context(L);
    em_lua_check(L, ctx, em_column_copies(ctx, class, em_lua_push_vector(L, class->columns)->data));
    return 1;
}

/* class:mean_squares() -> of each column's difference from the first best one */
static int mean_squares(lua_State *L)
{
    const em_class *class = check_class(L);
    double *out = em_lua_push_vector(L, class->columns)->data;
    for (size_t column = 0; column < class->columns; column++)
        out[column] = em_mean_square(class, column, class->order[0]);
    return 1;
}

static em_share check_share(lua_State *L)
{
    return (em_share){(size_t)luaL_checkinteger(L, 2) - 1, (size_t)luaL_checkinteger(L, 3)};
}

/* The table {objects, train, eps} of a split. */
static em_gap check_gap(lua_State *L, int index)
{
    double objects = em_lua_number_field(L, index, "objects", 0);
    double train = em_lua_number_field(L, index, "train", 0);
    return (em_gap){objects, train, objects - train, em_lua_number_field(L, index, "eps", 0)};
}

/* class:diameters(part, parts, anchored) -> a matrix of two rows: mean squares and variances */
static int diameters(lua_State *L)
{
    const em_class *class = check_class(L);
    em_share share = check_share(L);
    bool anchored = lua_toboolean(L, 4);
    em_context *ctx = em_lua_context(L);
    double *out = em_lua_push_matrix(L, 2, class->levels)->data;
    em_lua_check(L, ctx, em_diameters(ctx, class, anchored, share, out, out + class->levels));
    return 1;
}

/* class:sigma2(part, parts, train) */
static int sigma2(lua_State *L)
{
    const em_class *class = check_class(L);
    size_t train = (size_t)luaL_checkinteger(L, 4);
    luaL_argcheck(L, train >= 1 && train < class->objects, 4, "out of range");
    em_context *ctx = em_lua_context(L);
    double value = 0;
    em_lua_check(L, ctx, em_sigma2(ctx, class, train, check_share(L), &value));
    lua_pushnumber(L, value);
    return 1;
}

/* class:connectivity_bound(part, parts, gap) */
static int connectivity_bound(lua_State *L)
{
    const em_class *class = check_class(L);
    luaL_argcheck(L, class->bits, 1, "not binary");
    em_gap gap = check_gap(L, 4);
    em_context *ctx = em_lua_context(L);
    double value = 0;
    em_lua_check(L, ctx, em_connectivity_bound(ctx, class, &gap, check_share(L), &value));
    lua_pushnumber(L, value);
    return 1;
}

/* class:survey(request, most_seconds) -> survey, tasks; or nothing if it would take too long */
static int new_survey(lua_State *L)
{
    static const char *const samplings[] = {"split", "iid", "coins", "signed", NULL};
    static const char *const ties[] = {"pessimistic", "optimistic", "random", "first", NULL};
    const em_class *class = check_class(L);
    double most_seconds = luaL_checknumber(L, 3);
    const em_array *thresholds = em_lua_array_field(L, 2, "thresholds");
    handle *self = push_handle(L, SURVEY_TYPE);
    self->survey = (em_survey){
        .tally = {.class = class,
                  .ties = (em_ties)em_lua_choice_field(L, 2, "ties", ties),
                  .choice = em_lua_boolean_field(L, 2, "choice"),
                  .suprema = em_lua_boolean_field(L, 2, "suprema"),
                  .thresholds = thresholds ? thresholds->data : NULL,
                  .threshold_count = thresholds ? thresholds->rows : 0},
        .sampling = {.kind = (em_sampling_kind)em_lua_choice_field(L, 2, "sampling", samplings),
                     .objects = class->objects,
                     .train = (size_t)em_lua_integer_field(L, 2, "train", 1),
                     .seed = (uint64_t)em_lua_integer_field(L, 2, "seed", 0)},
        .eps = em_lua_number_field(L, 2, "eps", 0),
        .draws = em_lua_number_field(L, 2, "splits", 0)};
    em_lua_check(L, &self->memory, em_survey_plan(&self->memory, &self->survey, most_seconds));
    if (isinf(self->survey.samples)) {
        em_release(&self->memory, NULL);
        return 0;
    }
    lua_pushinteger(L, (lua_Integer)ceil(self->survey.samples / self->survey.task_size));
    return 2;
}

/* survey:run(task) -> a table of sums, named as in em_tally */
static int run(lua_State *L)
{
    const em_survey *survey = &check_handle(L, SURVEY_TYPE)->survey;
    uint64_t task = (uint64_t)luaL_checkinteger(L, 2) - 1;
    em_context *ctx = em_lua_context(L);
    em_tally tally;
    em_lua_check(L, ctx, em_survey_run(ctx, survey, task, &tally));
    lua_newtable(L);
    em_lua_set_number(L, "weight", tally.weight);
    if (tally.choice) {
        em_lua_set_number(L, "overfits", tally.overfits);
        em_lua_set_number(L, "any_overfits", tally.any_overfits);
        em_lua_set_number(L, "least_loss", tally.least_loss);
        em_lua_set_vector(L, "chosen", tally.class->levels, tally.chosen);
    }
    if (tally.suprema) {
        em_lua_set_number(L, "ez", tally.ez);
        em_lua_set_number(L, "ez_upper", tally.ez_upper);
        em_lua_set_vector(L, "phi", tally.class->levels, tally.phi);
        em_lua_set_vector(L, "psi", tally.class->levels, tally.psi);
        em_lua_set_vector(L, "exceeds", tally.threshold_count, tally.exceeds);
    }
    return 1;
}

/* overfit.limit(gap, errors) */
static int limit(lua_State *L)
{
    em_gap gap = check_gap(L, 1);
    lua_pushnumber(L, em_overfit_limit(&gap, luaL_checknumber(L, 2)));
    return 1;
}

/* overfit.split_tail(gap, forced_train, forced_test, errors, limit) */
static int split_tail(lua_State *L)
{
    em_gap gap = check_gap(L, 1);
    lua_pushnumber(L, em_split_tail(&gap, luaL_checknumber(L, 2), luaL_checknumber(L, 3),
                                    luaL_checknumber(L, 4), luaL_checknumber(L, 5)));
    return 1;
}

static int log_choose(lua_State *L)
{
    lua_pushnumber(L, em_log_choose(luaL_checknumber(L, 1), luaL_checknumber(L, 2)));
    return 1;
}

/* overfit.binomial_upper(hits, trials, tail) */
static int binomial_upper(lua_State *L)
{
    lua_pushnumber(L, em_binomial_upper(luaL_checknumber(L, 1), luaL_checknumber(L, 2),
                                        luaL_checknumber(L, 3)));
    return 1;
}

/* overfit.layer(objects, errors) -> a matrix */
static int layer(lua_State *L)
{
    size_t objects = (size_t)luaL_checkinteger(L, 1), errors = (size_t)luaL_checkinteger(L, 2);
    double columns = round(exp(em_log_choose((double)objects, (double)errors)));
    luaL_argcheck(L, columns >= 1 && columns < 0x1p31, 2, "out of range");
    em_context *ctx = em_lua_context(L);
    em_array *out = em_lua_push_matrix(L, objects, (size_t)columns);
    em_lua_check(L, ctx, em_fill_layer(ctx, errors, out));
    return 1;
}

/* overfit.half_planes(x, y) -> a matrix */
static int half_planes(lua_State *L)
{
    const em_array *x = em_lua_check_array(L, 1), *y = em_lua_check_array(L, 2);
    luaL_argcheck(L, x->rows == y->rows, 2, "lengths differ");
    em_context *ctx = em_lua_context(L);
    em_array *out = em_lua_push_matrix(L, x->rows, x->rows * (x->rows - 1) + 2);
    em_lua_check(L, ctx, em_fill_half_planes(ctx, x->data, y->data, out));
    return 1;
}

static void new_type(lua_State *L, const char *type, const luaL_Reg *methods)
{
    luaL_newmetatable(L, type);
    luaL_setfuncs(L, (const luaL_Reg[]){{"__gc", close_handle}, {"__close", close_handle}, {0}}, 0);
    lua_newtable(L);
    luaL_setfuncs(L, methods, 0);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}

void em_bind_overfit(lua_State *L)
{
    static const luaL_Reg class_methods[] = {{"copies", copies},
                                             {"mean_squares", mean_squares},
                                             {"diameters", diameters},
                                             {"sigma2", sigma2},
                                             {"survey", new_survey},
                                             {"connectivity_bound", connectivity_bound},
                                             {0}};
    static const luaL_Reg functions[] = {{"class", new_class},
                                         {"limit", limit},
                                         {"split_tail", split_tail},
                                         {"log_choose", log_choose},
                                         {"binomial_upper", binomial_upper},
                                         {"layer", layer},
                                         {"half_planes", half_planes},
                                         {0}};
    new_type(L, CLASS_TYPE, class_methods);
    new_type(L, SURVEY_TYPE, (const luaL_Reg[]){{"run", run}, {0}});
    luaL_newlib(L, functions);
    lua_setfield(L, -2, "overfit");
}
