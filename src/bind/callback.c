/* Models and samplers that call the user's Lua function for each lane. */
#include "bind/model.h"
#include "bind/operands.h"
#include "bind/rng.h"

#include <math.h>
#include <string.h>

/* An oracle outlives the stack that it was made on, so tables are found again by address, in a
 * weak table of the registry. */
static const char TABLES;

typedef struct {
    em_context *ctx;
    em_cursor *cursor;
    const void *table;
    em_layout layout;
} callback;

typedef struct {
    em_model model;
    callback function;
    em_recorded *scratch;
    bool has_gradient; /* of the user's own */
    double *point, *draw, *gradient;
} callback_model;

typedef struct {
    em_sampler sampler;
    callback function;
} callback_sampler;

static callback new_callback(lua_State *L, em_context *ctx, int index, em_cursor *cursor)
{
    if (!cursor) {
        cursor = EM_NEW(ctx, em_cursor, 1);
        em_lua_check(L, ctx, ctx->status);
        *cursor = (em_cursor){.host = L, .count = EM_LANES};
    }
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &TABLES) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        em_lua_set_string(L, "__mode", "v");
        lua_pushvalue(L, -1);
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &TABLES);
    }
    lua_pushvalue(L, index);
    lua_rawsetp(L, -2, lua_topointer(L, index));
    lua_pop(L, 1);
    return (callback){ctx, cursor, lua_topointer(L, index), em_lua_check_layout(L, ctx, index)};
}

static lua_State *push_field(const callback *function, const char *key)
{
    lua_State *L = function->cursor->host;
    luaL_checkstack(L, (int)function->layout.count + LUA_MINSTACK, "too many values");
    lua_rawgetp(L, LUA_REGISTRYINDEX, &TABLES);
    lua_rawgetp(L, -1, function->table);
    lua_getfield(L, -1, key);
    lua_copy(L, -1, -3);
    lua_pop(L, 2);
    return L;
}

static bool call(const callback *function, int argument_count, int result_count)
{
    if (lua_pcall(function->cursor->host, argument_count, result_count, 0) == LUA_OK)
        return true;
    em_fail(function->ctx, EM_CALLBACK, "the user's function raised an error");
    return false;
}

/* Has Lua raise the error for the unfit results on top of the stack. */
static void complain(const callback *function, const char *key, int result_count)
{
    lua_State *L = push_field(function, "complain");
    lua_pushstring(L, key);
    lua_rotate(L, -2 - result_count, 2);
    call(function, 1 + result_count, 0);
}

/* Calls `run` or `gradient` with plain values, and copies its result. */
static void call_plain(const callback_model *self, const char *key, size_t size, double *out)
{
    const callback *function = &self->function;
    if (function->ctx->status != EM_OK)
        return;
    lua_State *L = push_field(function, key);
    const double *values = self->point; /* the draw follows the point */
    for (size_t k = 0; k < function->layout.count; k++) {
        em_shape shape = function->layout.shapes[k];
        em_lua_push_shaped(L, shape, values, 1);
        values += shape.rows * shape.cols;
    }
    if (!call(function, (int)function->layout.count, 1))
        return;
    em_shape shape;
    double number;
    const double *result = em_lua_test_shaped(L, -1, &shape, &number);
    if (!result || shape.cols != 1 || shape.rows != size) {
        complain(function, key, 1);
        return;
    }
    memcpy(out, result, size * sizeof *out);
    lua_pop(L, 1);
}

static double plain_value(void *model)
{
    double value = NAN;
    call_plain(model, "run", 1, &value);
    return value;
}

/* A tape of this one call gives the exact gradient, whichever branches it takes. */
static const double *plain_gradient(callback_model *self)
{
    const callback *function = &self->function;
    if (self->has_gradient) {
        call_plain(self, "gradient", self->model.d, self->gradient);
        return self->gradient;
    }
    lua_State *L = push_field(function, "run");
    const em_tape *tape = &self->scratch->tape;
    if (em_lua_record_call(L, &function->layout, EM_THIS_CALL, self->point, self->draw,
                           self->scratch)) {
        double *gradient = em_tape_value(tape, self->scratch->gradient);
        if (isnan(*em_tape_value(tape, self->scratch->value)))
            *gradient = NAN;
        return gradient;
    }
    lua_pop(L, 1);
    em_differences(self->model.d, self->point, plain_value, self, self->gradient);
    return self->gradient;
}

static bool load_lane(callback_model *self, size_t lane, const double *point, const double *draw)
{
    em_cursor *cursor = self->function.cursor;
    size_t lanes = self->model.lanes;
    if (self->function.ctx->status != EM_OK || (lanes > 1 && !em_cursor_enter(cursor, lane)))
        return false;
    for (size_t i = 0; i < self->model.d; i++)
        self->point[i] = point[i * lanes + lane];
    for (size_t i = 0; i < self->model.draw_size; i++)
        self->draw[i] = draw[i * lanes + lane];
    return true;
}

static void value_of(em_model *model, const double *point, const double *draw, double *value)
{
    for (size_t lane = 0; lane < model->lanes; lane++)
        value[lane] =
            load_lane((callback_model *)model, lane, point, draw) ? plain_value(model) : 0;
}

static const double *gradient_of(em_model *model, const double *point, const double *draw,
                                 double *scale, double *buffer)
{
    callback_model *self = (callback_model *)model;
    for (size_t lane = 0; lane < model->lanes; lane++) {
        const double *gradient = load_lane(self, lane, point, draw) ? plain_gradient(self) : NULL;
        for (size_t i = 0; i < model->d; i++)
            buffer[i * model->lanes + lane] = gradient ? gradient[i] : 0;
        scale[lane] = 1;
    }
    return buffer;
}

/* A function that branches only on the draw has a tape for each draw, which serves all points. */
static bool add_values(em_model *model, size_t count, const double *points, const double *draw,
                       double *sums)
{
    callback_model *self = (callback_model *)model;
    const callback *function = &self->function;
    for (size_t lane = 0; lane < EM_LANES && load_lane(self, lane, points, draw); lane++) {
        lua_State *L = push_field(function, "run");
        if (!em_lua_record_call(L, &function->layout, EM_ALL_POINTS, self->point, self->draw,
                                self->scratch)) {
            lua_pop(L, 1);
            return false;
        }
        if (em_tape_add_values(function->ctx, &self->scratch->tape, self->scratch->value, count,
                               points, sums) != EM_OK)
            return false;
    }
    return true;
}

em_model *em_lua_callback_model(lua_State *L, em_context *ctx, int index, size_t lanes,
                                em_cursor *cursor)
{
    callback function = new_callback(L, ctx, index, cursor);
    size_t d = function.layout.d, draw_size = function.layout.draw_size;
    callback_model *self = EM_NEW(ctx, callback_model, 1);
    double *room = EM_NEW(ctx, double, 2 * d + draw_size);
    em_lua_check(L, ctx, ctx->status);
    *self = (callback_model){
        .model = {d, draw_size, lanes, value_of, gradient_of, .add_values = add_values},
        .function = function,
        .point = room,
        .draw = room + d,
        .gradient = room + d + draw_size};
    int top = lua_gettop(L);
    self->has_gradient = lua_getfield(L, index, "gradient") != LUA_TNIL;
    if (lua_getfield(L, index, "scratch") == LUA_TNIL)
        em_lua_push_recorded(L);
    self->scratch = lua_touserdata(L, -1);
    lua_setfield(L, index, "scratch");
    lua_settop(L, top);
    return &self->model;
}

/* Copies the results above `base` into a lane of a bundle, if they fit the layout. */
static bool take_draw(lua_State *L, int base, const em_layout *layout, double *lane)
{
    if ((size_t)(lua_gettop(L) - base) != layout->count)
        return false;
    for (size_t k = 0; k < layout->count; k++) {
        em_shape shape;
        double number;
        const double *values = em_lua_test_shaped(L, base + 1 + (int)k, &shape, &number);
        if (!values || !em_same_shape(shape, layout->shapes[k]))
            return false;
        for (size_t i = 0; i < shape.rows * shape.cols; i++, lane += EM_LANES)
            *lane = values[i];
    }
    return true;
}

/* `count` draws of one stream, `stride` doubles apart. */
static void draw_from(const callback *function, em_rng *rng, size_t count, size_t stride,
                      double *out)
{
    if (function->ctx->status != EM_OK)
        return;
    push_field(function, "run");
    lua_State *L = push_field(function, "reseed");
    em_lua_push_rng(L, *rng);
    em_rng *lent = em_lua_check_rng(L, -1);
    int base = lua_gettop(L);
    for (size_t k = 0; k < count; k++) {
        /* math.random follows the stream too. A draw that took no word would repeat for ever. */
        em_rng before = *lent;
        lua_pushvalue(L, base - 1);
        lua_pushinteger(L, (lua_Integer)em_hash(before.state[0], before.state[1]));
        lua_call(L, 1, 0);
        lua_pushvalue(L, base - 2);
        lua_pushvalue(L, base);
        if (!call(function, 1, LUA_MULTRET))
            return;
        luaL_checkstack(L, LUA_MINSTACK, "too many values");
        if (!take_draw(L, base, &function->layout, out + k * stride)) {
            complain(function, "run", lua_gettop(L) - base);
            return;
        }
        lua_settop(L, base);
        if (memcmp(&before, lent, sizeof before) == 0)
            em_rng_next(lent);
    }
    *rng = *lent;
    lua_pop(L, 3);
}

static void side_by_side(em_sampler *sampler, em_streams *streams, size_t count, double *draws)
{
    const callback *function = &((callback_sampler *)sampler)->function;
    for (size_t lane = 0; lane < EM_LANES && function->ctx->status == EM_OK; lane++) {
        if (!em_cursor_enter(function->cursor, lane))
            continue;
        em_rng rng;
        for (int word = 0; word < 4; word++)
            rng.state[word] = streams->state[word][lane];
        draw_from(function, &rng, count, sampler->draw_size * EM_LANES, draws + lane);
        for (int word = 0; word < 4; word++)
            streams->state[word][lane] = rng.state[word];
    }
}

static void in_turn(em_sampler *sampler, em_rng *rng, double *draws)
{
    draw_from(&((callback_sampler *)sampler)->function, rng, EM_LANES, 1, draws);
}

em_sampler *em_lua_callback_sampler(lua_State *L, em_context *ctx, int index, em_cursor *cursor)
{
    callback function = new_callback(L, ctx, index, cursor);
    callback_sampler *self = EM_NEW(ctx, callback_sampler, 1);
    em_lua_check(L, ctx, ctx->status);
    *self = (callback_sampler){{function.layout.draw_size, side_by_side, in_turn}, function};
    return &self->sampler;
}
