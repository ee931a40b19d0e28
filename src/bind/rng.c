/* The generator userdata. Its methods are called once for each draw, so they check for themselves.
 */
#include "bind/rng.h"

#include "bind/operands.h"
#include "stats/poisson.h"

#include <math.h>

#define RNG_TYPE "ermine.rng"

/* Each worker would replay its own copy of a shared generator, so one serves only the task that
 * made it. */
typedef struct {
    em_rng rng;
    lua_Integer task;
} generator;

static lua_Integer current_task;

void em_lua_push_rng(lua_State *L, em_rng rng)
{
    *(generator *)lua_newuserdatauv(L, sizeof(generator), 0) = (generator){rng, current_task};
    luaL_setmetatable(L, RNG_TYPE);
}

em_rng *em_lua_check_rng(lua_State *L, int index)
{
    generator *self = luaL_testudata(L, index, RNG_TYPE);
    if (!self)
        em_lua_fail(L, "call this method with a colon, as in rng:normal()");
    if (self->task != current_task)
        em_lua_fail(L,
                    "this generator was made outside the trial that draws from it, so trials "
                    "would repeat each other's draws; use the generator that the trial is given");
    return &self->rng;
}

static lua_Integer check_whole(lua_State *L, int index, const char *name, lua_Integer least)
{
    const lua_Integer most = (lua_Integer)1 << 53;
    int whole = 0;
    lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (!whole || value < least || value > most)
        em_lua_fail(L, "%s must be a whole number from %lld to 2^53; got %s", name, least,
                    lua_isnone(L, index) ? "nothing" : luaL_tolstring(L, index, NULL));
    return value;
}

/* The vector or matrix that the arguments from `index` on ask for; NULL if they ask for a number.
 */
static em_array *push_shape(lua_State *L, int index)
{
    if (!lua_isnoneornil(L, index + 2))
        em_lua_fail(L, "takes at most two sizes, n and m");
    if (lua_isnoneornil(L, index) && lua_isnoneornil(L, index + 1))
        return NULL;
    double first = lua_tonumber(L, index), second = lua_tonumber(L, index + 1);
    if (second != 0 && (first < 0 || first != floor(first) || second != floor(second)))
        em_lua_fail(L, "n and m are sizes, so they must be whole numbers; for another mean or "
                       "spread write, say, 5 + 2 * rng:normal()");
    size_t rows = (size_t)check_whole(L, index, "n", 0);
    if (lua_isnoneornil(L, index + 1))
        return em_lua_push_vector(L, rows);
    return em_lua_push_matrix(L, rows, (size_t)check_whole(L, index + 1, "m", 0));
}

/* Upvalue 1 is the law. */
static int draw(lua_State *L)
{
    em_rng *rng = em_lua_check_rng(L, 1);
    em_law law = {(em_law_kind)lua_tointeger(L, lua_upvalueindex(1)), 0};
    int sizes = 2;
    if (law.kind == EM_STUDENT || law.kind == EM_BERNOULLI) {
        law.parameter = lua_type(L, 2) == LUA_TNUMBER ? lua_tonumber(L, 2) : NAN;
        if (law.kind == EM_STUDENT && !(law.parameter >= 0.2 && law.parameter < INFINITY))
            em_lua_fail(L, "df must be a finite number, at least 0.2");
        if (law.kind == EM_BERNOULLI && !(law.parameter >= 0 && law.parameter <= 1))
            em_lua_fail(L, "p must be a number from 0 to 1");
        sizes++;
    }
    em_array *out = push_shape(L, sizes);
    double number;
    em_rng_fill(rng, law, out ? em_array_size(out) : 1, out ? out->data : &number);
    if (!out)
        lua_pushnumber(L, number);
    return 1;
}

static int integer(lua_State *L)
{
    em_rng *rng = em_lua_check_rng(L, 1);
    lua_Integer low = check_whole(L, 2, "lo", -((lua_Integer)1 << 53));
    uint64_t count = (uint64_t)(check_whole(L, 3, "hi", low) - low) + 1;
    em_array *out = push_shape(L, 4);
    if (!out)
        lua_pushinteger(L, low + (lua_Integer)em_rng_below(rng, count));
    for (size_t i = 0; out && i < em_array_size(out); i++)
        out->data[i] = (double)(low + (lua_Integer)em_rng_below(rng, count));
    return 1;
}

static int poisson(lua_State *L)
{
    em_rng *rng = em_lua_check_rng(L, 1);
    const em_array *means = em_lua_test_array(L, 2);
    double mean = lua_type(L, 2) == LUA_TNUMBER ? lua_tonumber(L, 2) : NAN, number = 0;
    if (means && !lua_isnoneornil(L, 3))
        em_lua_fail(L, "an array of means takes no sizes");
    em_array *out = means ? em_lua_push_like(L, means) : push_shape(L, 3);
    size_t count = out ? em_array_size(out) : 1;
    double *draws = out ? out->data : &number;
    em_rng_fill(rng, (em_law){EM_UNIFORM, 0}, count, draws);
    for (size_t i = 0; i < count && !em_stop_signal; i++) {
        draws[i] = em_poisson_draw(means ? means->data[i] : mean, draws[i]);
        if (isnan(draws[i]))
            em_lua_fail(L, "mean must be a number from 0 to 1e6, or an array of them");
    }
    if (!out)
        lua_pushinteger(L, (lua_Integer)number);
    return 1;
}

static int permutation(lua_State *L)
{
    em_rng *rng = em_lua_check_rng(L, 1);
    em_array *out = em_lua_push_vector(L, (size_t)check_whole(L, 2, "n", 0));
    for (size_t i = 0; i < out->rows; i++) {
        size_t j = em_rng_below(rng, i + 1);
        if (j < i)
            out->data[i] = out->data[j];
        out->data[j] = (double)i + 1;
    }
    return 1;
}

/* rng(seed, stream) */
static int new_rng(lua_State *L)
{
    em_lua_push_rng(
        L, em_rng_seed((uint64_t)luaL_checkinteger(L, 1), (uint64_t)luaL_optinteger(L, 2, 0)));
    return 1;
}

/* rng_split(rng) -> a seed, made from the next word */
static int split(lua_State *L)
{
    lua_pushinteger(L, (lua_Integer)em_rng_next(em_lua_check_rng(L, 1)));
    return 1;
}

/* rng_task(id): the task that runs from now on; 0 for none */
static int enter_task(lua_State *L)
{
    current_task = luaL_checkinteger(L, 1);
    return 0;
}

void em_bind_rng(lua_State *L)
{
    static const char *const laws[] = {
        [EM_UNIFORM] = "uniform",    [EM_NORMAL] = "normal",   [EM_EXPONENTIAL] = "exponential",
        [EM_LAPLACE] = "laplace",    [EM_STUDENT] = "student", [EM_SIGN] = "rademacher",
        [EM_BERNOULLI] = "bernoulli"};
    static const luaL_Reg methods[] = {
        {"integer", integer}, {"poisson", poisson}, {"permutation", permutation}, {0}};
    luaL_newmetatable(L, RNG_TYPE);
    luaL_setfuncs(L, methods, 0);
    for (size_t kind = 0; kind < sizeof laws / sizeof *laws; kind++) {
        lua_pushinteger(L, (lua_Integer)kind);
        lua_pushcclosure(L, draw, 1);
        lua_setfield(L, -2, laws[kind]);
    }
    lua_setfield(L, -2, "Rng");
    static const luaL_Reg functions[] = {
        {"rng", new_rng}, {"rng_split", split}, {"rng_task", enter_task}, {0}};
    luaL_setfuncs(L, functions, 0);
}
