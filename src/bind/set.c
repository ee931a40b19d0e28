/* Sets, and their operations on a vector or on each row of a matrix. */
#include "bind/set.h"

#include "base/bundle.h"
#include "base/cpu.h"
#include "base/elementwise.h"
#include "base/vector.h"
#include "bind/operands.h"

#include <math.h>

const char *const em_prox_names[] = {"euclid", "entropy", "pnorm", "power", NULL};

static void *allocate(lua_State *L, em_context *ctx, size_t count, size_t size)
{
    void *memory = em_alloc(ctx, count, size);
    em_lua_check(L, ctx, ctx->status);
    return memory;
}

static void check_dimension(lua_State *L, size_t own, size_t d)
{
    if (own != d)
        em_lua_fail(L, "the set has dimension %zu, but the point has %zu entries", own, d);
}

static const double *read_ends(lua_State *L, em_context *ctx, int set, const char *key, size_t d)
{
    const em_array *given =
        lua_getfield(L, set, key) == LUA_TNUMBER ? NULL : em_lua_check_array(L, -1);
    if (given)
        check_dimension(L, em_array_size(given), d);
    double *ends = allocate(L, ctx, d, sizeof *ends), shared = lua_tonumber(L, -1);
    for (size_t i = 0; i < d; i++)
        ends[i] = given ? given->data[i] : shared;
    lua_pop(L, 1);
    return ends;
}

static void read_parts(lua_State *L, em_context *ctx, int index, em_set *set)
{
    luaL_checkstack(L, 8, "products are nested too deeply");
    lua_getfield(L, index, "parts");
    lua_getfield(L, index, "sizes");
    set->part_count = (size_t)luaL_len(L, -2);
    em_set *parts = allocate(L, ctx, set->part_count, sizeof *parts);
    check_dimension(L, (size_t)em_lua_integer_field(L, index, "d", 0), set->d);
    size_t left = set->d;
    for (size_t k = 0; k < set->part_count; k++) {
        lua_geti(L, -1, (lua_Integer)k + 1);
        size_t size = (size_t)lua_tointeger(L, -1);
        if (size == 0 || size > left || (k + 1 == set->part_count && size != left))
            em_lua_fail(L, "the sizes of the product do not add up to its dimension");
        left -= size;
        lua_geti(L, -3, (lua_Integer)k + 1);
        parts[k] = *em_lua_check_set(L, ctx, -1, size);
        lua_pop(L, 2);
    }
    lua_pop(L, 2);
    set->parts = parts;
}

const em_set *em_lua_check_set(lua_State *L, em_context *ctx, int index, size_t d)
{
    static const char *const kinds[] = {"ball", "simplex", "box", "product", NULL};
    index = lua_absindex(L, index);
    luaL_checktype(L, index, LUA_TTABLE);
    em_set *set = allocate(L, ctx, 1, sizeof *set);
    set->kind = (em_set_kind)em_lua_choice_field(L, index, "kind", kinds);
    set->d = d;
    set->p = em_lua_number_field(L, index, "p", set->kind == EM_BOX ? INFINITY : 2);
    set->radius = em_lua_number_field(L, index, "radius", 0);
    if (set->kind == EM_BOX) {
        set->lower = read_ends(L, ctx, index, "lower", d);
        set->upper = read_ends(L, ctx, index, "upper", d);
    } else if (set->kind == EM_PRODUCT) {
        read_parts(L, ctx, index, set);
    }
    return set;
}

typedef enum { PROJECT, LMO, MAP, GRADIENT, STEP, VALUE, NORM } operation;

typedef struct {
    operation kind;
    const em_set *set;
    em_mirror mirror;
    double step[EM_LANES], p, *work, *theta;
} row_job;

static void apply(const row_job *job, size_t lanes, const double *in, const double *g, double *out)
{
    switch (job->kind) {
    case PROJECT:
        em_project(job->set, lanes, in, out, job->work);
        break;
    case LMO:
        em_lmo(job->set, lanes, in, out);
        break;
    case MAP:
        em_mirror_map(&job->mirror, in, out);
        break;
    case GRADIENT:
        em_mirror_gradient(&job->mirror, in, out);
        break;
    case STEP:
        em_mirror_gradient(&job->mirror, in, job->theta);
        em_mirror_advance(&job->mirror, job->step, g, job->theta, out);
        break;
    case VALUE:
        em_mirror_value(&job->mirror, in, out);
        break;
    case NORM:
        em_norm(job->set->d, lanes, job->p, in, out);
        break;
    }
}

/* Short rows go through the kernels as bundles. A search for the least entry is too little work to
 * repay that for long. */
enum { LONGEST_BUNDLED_ROW = 128, LONGEST_BUNDLED_SEARCH = 40 };

/* Lanes past the last row repeat it. */
static void gather(const em_array *rows, size_t first, double *bundle)
{
    size_t d = rows->cols, count = rows->rows - first < EM_LANES ? rows->rows - first : EM_LANES;
    if (count == EM_LANES)
        em_rows_to_bundle(d, rows->data + first * d, bundle);
    for (size_t lane = 0; count < EM_LANES && lane < EM_LANES; lane++)
        for (size_t i = 0; i < d; i++)
            bundle[i * EM_LANES + lane] = rows->data[(first + lane % count) * d + i];
}

static void scatter(const double *bundle, size_t first, em_array *rows)
{
    if (first + EM_LANES <= rows->rows) {
        em_bundle_to_rows(rows->cols, bundle, rows->data + first * rows->cols);
        return;
    }
    for (size_t lane = 0; first + lane < rows->rows; lane++)
        for (size_t i = 0; i < rows->cols; i++)
            rows->data[(first + lane) * rows->cols + i] = bundle[i * EM_LANES + lane];
}

static em_status apply_to_rows(em_context *ctx, const row_job *job, size_t lanes,
                               const em_array *in, const em_array *g, em_array *out)
{
    _Alignas(64) double bundles[3][LONGEST_BUNDLED_ROW * EM_LANES];
    size_t d = job->set->d, rows = em_array_size(in) / d, width = em_array_size(out) / rows;
    for (size_t row = 0; row < rows; row += lanes) {
        EM_TRY(em_poll(ctx));
        /* Checked here, the points cross the memory bus only once. */
        size_t count = (rows - row < lanes ? rows - row : lanes) * d;
        if (em_first_nonfinite(count, in->data + row * d, false) < count)
            return EM_INVALID;
        for (size_t i = 0; lanes > 1 && row + 2 * lanes <= rows && i < count; i += EM_LANES) {
            __builtin_prefetch(in->data + (row + lanes) * d + i, 0, 2);
            __builtin_prefetch(out->data + row * width + (width == d ? i : 0), 1, 2);
        }
        if (lanes == 1) {
            apply(job, 1, in->data + row * d, g ? g->data + row * d : NULL,
                  out->data + row * width);
            continue;
        }
        gather(in, row, bundles[0]);
        if (g)
            gather(g, row, bundles[1]);
        apply(job, lanes, bundles[0], bundles[1], bundles[2]);
        scatter(bundles[2], row, out);
    }
    return EM_OK;
}

/* set_apply(set, operation, points, {prox=, p=, g=, h=}) -> an array like points; for "value" and
 * "norm", a vector with an entry for each point; nothing if a point is not finite */
static int set_apply(lua_State *L)
{
    static const char *const names[] = {"project", "lmo",   "map",  "gradient",
                                        "step",    "value", "norm", NULL};
    row_job job = {.kind = (operation)luaL_checkoption(L, 2, NULL, names),
                   .p = em_lua_number_field(L, 4, "p", 2)};
    const em_array *in = em_lua_check_array(L, 3), *g = em_lua_array_field(L, 4, "g");
    size_t d = in->is_matrix ? in->cols : in->rows, rows = in->is_matrix ? in->rows : 1;
    luaL_argcheck(L, d > 0 && rows > 0, 3, "empty");
    if (job.kind == STEP && (!g || g->rows != in->rows || g->cols != in->cols))
        em_lua_fail(L, "g must have the shape of x");
    em_context *ctx = em_lua_context(L);
    job.set = em_lua_check_set(L, ctx, 1, d);
    bool searches = job.kind == LMO && job.set->kind == EM_SIMPLEX;
    size_t lanes =
        rows > 1 && d <= (searches ? LONGEST_BUNDLED_SEARCH : LONGEST_BUNDLED_ROW) ? EM_LANES : 1;
    if (job.kind == PROJECT) {
        job.work = em_alloc_unset(ctx, em_set_work_size(job.set, lanes), sizeof(double));
        em_lua_check(L, ctx, ctx->status);
    } else if (job.kind != LMO && job.kind != NORM) {
        em_prox prox = (em_prox)em_lua_choice_field(L, 4, "prox", em_prox_names);
        em_lua_check(L, ctx, em_mirror_init(ctx, job.set, prox, lanes, &job.mirror));
        job.theta = allocate(L, ctx, d * lanes, sizeof(double));
        for (size_t lane = 0; lane < lanes; lane++)
            job.step[lane] = -em_lua_number_field(L, 4, "h", 0);
    }
    em_array *out = job.kind == VALUE || job.kind == NORM ? em_lua_push_vector(L, rows)
                    : in->is_matrix                       ? em_lua_push_matrix(L, rows, d)
                                                          : em_lua_push_vector(L, d);
    em_status status = apply_to_rows(ctx, &job, lanes, in, g, out);
    em_lua_check(L, ctx, ctx->status);
    return status == EM_OK;
}

/* clip_finite(points, lower, upper) -> an array like points; nothing if an entry is not finite */
static int clip_finite(lua_State *L)
{
    enum { BLOCK = 1024 }; /* checked while it is still in the cache */
    const em_array *in = em_lua_check_array(L, 1);
    double lower = luaL_checknumber(L, 2), upper = luaL_checknumber(L, 3);
    double *out = em_lua_push_like(L, in)->data;
    for (size_t i = 0, size = em_array_size(in); i < size; i += BLOCK) {
        size_t count = size - i < BLOCK ? size - i : BLOCK;
        em_operand operands[] = {
            {in->data + i, EM_PER_ENTRY}, {&lower, EM_CONSTANT}, {&upper, EM_CONSTANT}};
        em_elementwise(EM_OP_CLIP, count, operands, out + i);
        if (em_first_nonfinite(count, in->data + i, false) < count)
            return 0;
    }
    return 1;
}

/* set_contains(set, points, tol, listed) -> the first row outside, or nil; if `listed`, also a
 * boolean for each row */
static int set_contains(lua_State *L)
{
    const em_array *points = em_lua_check_array(L, 2);
    double tol = luaL_checknumber(L, 3);
    bool listed = lua_toboolean(L, 4);
    size_t d = points->is_matrix ? points->cols : points->rows, first = 0;
    luaL_argcheck(L, d > 0, 2, "empty");
    size_t rows = em_array_size(points) / d;
    em_context *ctx = em_lua_context(L);
    const em_set *set = em_lua_check_set(L, ctx, 1, d);
    double *work = em_alloc_unset(ctx, em_set_work_size(set, 1) + d, sizeof *work);
    em_lua_check(L, ctx, ctx->status);
    lua_createtable(L, listed ? (int)rows : 0, 0);
    for (size_t row = 1; row <= rows && em_poll(ctx) == EM_OK; row++) {
        bool inside = em_contains(set, points->data + (row - 1) * d, tol, work);
        first = first || inside ? first : row;
        if (listed) {
            lua_pushboolean(L, inside);
            lua_rawseti(L, -2, (lua_Integer)row);
        }
    }
    em_lua_check(L, ctx, ctx->status);
    first ? lua_pushinteger(L, (lua_Integer)first) : lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
}

/* set_constants(set, d, prox) -> kappa, radius */
static int set_constants(lua_State *L)
{
    size_t d = (size_t)luaL_checkinteger(L, 2);
    em_prox prox = (em_prox)luaL_checkoption(L, 3, "euclid", em_prox_names);
    em_context *ctx = em_lua_context(L);
    const em_set *set = em_lua_check_set(L, ctx, 1, d);
    double kappa = 0;
    em_lua_check(L, ctx, em_prox_kappa(ctx, set, prox, &kappa));
    lua_pushnumber(L, kappa);
    lua_pushnumber(L, em_set_radius(set));
    return 2;
}

void em_bind_set(lua_State *L)
{
    static const luaL_Reg functions[] = {{"set_apply", set_apply},
                                         {"clip_finite", clip_finite},
                                         {"set_contains", set_contains},
                                         {"set_constants", set_constants},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
