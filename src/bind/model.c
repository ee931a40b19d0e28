/* Records a user's function on a tape, and runs models and samplers for Lua. */
#include "bind/model.h"

#include "bind/problem.h"

#define TAPE_TYPE "ermine.tape"

static int free_tape(lua_State *L)
{
    em_tape_free(&((em_recorded *)luaL_checkudata(L, 1, TAPE_TYPE))->tape);
    return 0;
}

em_recorded *em_lua_push_recorded(lua_State *L)
{
    em_recorded *recorded = lua_newuserdatauv(L, sizeof *recorded, 0);
    *recorded = (em_recorded){0};
    luaL_setmetatable(L, TAPE_TYPE);
    em_tape_clear(&recorded->tape);
    if (recorded->tape.failure)
        em_lua_fail(L, "not enough memory for the tape");
    return recorded;
}

em_layout em_lua_check_layout(lua_State *L, em_context *ctx, int index)
{
    const em_array *rows = em_lua_array_field(L, index, "layout");
    em_layout layout = {.count = rows ? rows->rows : 0,
                        .point_count = (size_t)em_lua_integer_field(L, index, "point_count", 0)};
    layout.shapes = EM_NEW(ctx, em_shape, layout.count);
    em_lua_check(L, ctx, ctx->status);
    for (size_t k = 0; k < layout.count; k++) {
        const double *row = rows->data + 3 * k;
        layout.shapes[k] = (em_shape){(size_t)row[0], (size_t)row[1], (size_t)row[2]};
        *(k < layout.point_count ? &layout.d : &layout.draw_size) += (size_t)(row[1] * row[2]);
    }
    return layout;
}

static const em_recorded *tape_field(lua_State *L, int index)
{
    lua_getfield(L, index, "tape");
    const em_recorded *recorded = luaL_testudata(L, -1, TAPE_TYPE);
    lua_pop(L, 1);
    return recorded;
}

em_model *em_lua_check_model(lua_State *L, em_context *ctx, int index, size_t lanes,
                             em_cursor *cursor)
{
    index = lua_absindex(L, index);
    const em_recorded *recorded = tape_field(L, index);
    if (!recorded)
        return em_lua_callback_model(L, ctx, index, lanes, cursor);
    em_model *model = NULL;
    em_lua_check(
        L, ctx,
        em_tape_model(ctx, &recorded->tape, recorded->value, recorded->gradient, lanes, &model));
    return model;
}

em_sampler *em_lua_check_sampler(lua_State *L, em_context *ctx, int index, em_cursor *cursor)
{
    index = lua_absindex(L, index);
    const em_recorded *recorded = tape_field(L, index);
    if (!recorded)
        return em_lua_callback_sampler(L, ctx, index, cursor);
    em_sampler *sampler = NULL;
    em_lua_check(L, ctx, em_tape_sampler(ctx, &recorded->tape, recorded->value, &sampler));
    return sampler;
}

/* record(model, point, draw) -> tape, its hash; or nil and the reason. A sampler has no point. */
static int record(lua_State *L)
{
    lua_settop(L, 3);
    em_context *ctx = em_lua_context(L);
    em_layout layout = em_lua_check_layout(L, ctx, 1);
    const double *point = layout.d > 0 ? em_lua_check_sized(L, 2, layout.d, "the point") : NULL;
    const double *draw =
        layout.draw_size > 0 ? em_lua_check_sized(L, 3, layout.draw_size, "the draw") : NULL;
    em_recorded *recorded = em_lua_push_recorded(L);
    lua_getfield(L, 1, "run");
    if (em_lua_record_call(L, &layout, EM_ALL_INPUTS, point, draw, recorded)) {
        uint64_t hash = em_hash(em_tape_hash(&recorded->tape), recorded->value);
        lua_pushinteger(L, (lua_Integer)hash);
        /* Lua's collector does not see the tape's memory. */
        lua_gc(L, LUA_GCSTEP, 1 + (int)(recorded->tape.value_room / 128));
    } else {
        lua_pushnil(L);
        lua_insert(L, -2);
    }
    return 2;
}

static void load_rows(const em_array *matrix, size_t first, size_t lanes, double *bundle)
{
    for (size_t lane = 0; matrix && lane < lanes; lane++) {
        size_t row = first + lane < matrix->rows ? first + lane : first;
        for (size_t i = 0; i < matrix->cols; i++)
            bundle[i * lanes + lane] = matrix->data[row * matrix->cols + i];
    }
}

/* evaluate_model(model, points, draws, with_gradients, lanes) -> values, gradients; by rows */
static int evaluate(lua_State *L)
{
    const em_array *points = em_lua_check_array(L, 2), *draws = em_lua_test_array(L, 3);
    bool with_gradients = lua_toboolean(L, 4);
    size_t lanes = luaL_optinteger(L, 5, EM_LANES) > 1 ? EM_LANES : 1, count = points->rows;
    em_context *ctx = em_lua_context(L);
    em_model *model = em_lua_check_model(L, ctx, 1, lanes, NULL);
    size_t d = model->d;
    luaL_argcheck(L, points->cols == d, 2, "has the wrong width");
    luaL_argcheck(L, (draws ? em_array_size(draws) : 0) == count * model->draw_size, 3, "misfit");
    double *x = em_new_bundle(ctx, d), *buffer = em_new_bundle(ctx, d);
    double *draw = em_new_bundle(ctx, model->draw_size),
           *values = em_lua_push_vector(L, count)->data;
    double *gradients = with_gradients ? em_lua_push_matrix(L, count, d)->data : NULL;
    for (size_t first = 0; first < count && em_poll(ctx) == EM_OK && ctx->status == EM_OK;
         first += lanes) {
        _Alignas(64) double value[EM_LANES] = {0}, scale[EM_LANES];
        load_rows(points, first, lanes, x);
        load_rows(draws, first, lanes, draw);
        model->value(model, x, draw, value);
        const double *direction = gradients ? model->gradient(model, x, draw, scale, buffer) : NULL;
        for (size_t lane = 0; lane < lanes && first + lane < count; lane++) {
            values[first + lane] = value[lane];
            for (size_t i = 0; gradients && i < d; i++)
                gradients[(first + lane) * d + i] = scale[lane] * direction[i * lanes + lane];
        }
    }
    em_lua_check(L, ctx, ctx->status);
    return 1 + with_gradients;
}

/* run_sampler(sampler, seed, bundles) -> a matrix with a draw in each row */
static int run_sampler(lua_State *L)
{
    em_streams streams;
    em_streams_seed(&streams, (uint64_t)luaL_checkinteger(L, 2), 1);
    size_t count = (size_t)luaL_checkinteger(L, 3) * EM_LANES;
    em_context *ctx = em_lua_context(L);
    em_sampler *sampler = em_lua_check_sampler(L, ctx, 1, NULL);
    size_t size = sampler->draw_size;
    double *bundle = em_new_bundle(ctx, size), *rows = em_lua_push_matrix(L, count, size)->data;
    for (size_t i = 0; i < count && ctx->status == EM_OK; i++) {
        if (i % EM_LANES == 0)
            sampler->side_by_side(sampler, &streams, 1, bundle);
        em_extract(size, bundle, i % EM_LANES, rows + i * size);
    }
    em_lua_check(L, ctx, ctx->status);
    return 1;
}

void em_bind_model(lua_State *L)
{
    luaL_newmetatable(L, TAPE_TYPE);
    lua_pushcfunction(L, free_tape);
    lua_setfield(L, -2, "__gc");
    lua_pop(L, 1);
    static const luaL_Reg functions[] = {
        {"record", record}, {"evaluate_model", evaluate}, {"run_sampler", run_sampler}, {0}};
    luaL_setfuncs(L, functions, 0);
}
