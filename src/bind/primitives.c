/* core.primitives: the operations on traced values from which lua/ermine/trace/ makes the rest. */
#include "bind/operands.h"
#include "bind/traced.h"

static const em_shape NUMBER = {0, 1, 1};

static size_t size_of(em_shape shape)
{
    return shape.rows * shape.cols;
}

static int push_result(lua_State *L, em_ref ref, em_shape shape)
{
    if (!ref)
        em_lua_fail(L, "%s", em_recording_now->tape->failure);
    em_lua_push_traced(L, em_recording_now, ref, shape);
    return 1;
}

/* The shape given by the optional arguments rows and cols, which must hold `size` entries. */
static em_shape check_shape(lua_State *L, int index, size_t size)
{
    em_shape shape = {(size_t)!lua_isnoneornil(L, index) + !lua_isnoneornil(L, index + 1),
                      (size_t)luaL_optinteger(L, index, 1),
                      (size_t)luaL_optinteger(L, index + 1, 1)};
    luaL_argcheck(L, size_of(shape) == size, index, "does not hold the entries");
    return shape;
}

static bool is_stepwise(em_op op)
{
    return op == EM_OP_SIGN || op == EM_OP_FLOOR || op == EM_OP_CEIL || op == EM_OP_ISNAN ||
           op == EM_OP_ISFINITE || (op >= EM_OP_GT && op <= EM_OP_NE);
}

/* Upvalue 1 is the operation. */
static int map(lua_State *L)
{
    em_op op = (em_op)lua_tointeger(L, lua_upvalueindex(1));
    int count = em_op_arity(op);
    lua_settop(L, count);
    if (op == EM_OP_WHERE && lua_isboolean(L, 1)) {
        lua_pushinteger(L, lua_toboolean(L, 1));
        lua_replace(L, 1);
    }
    em_ref refs[EM_MAX_OPERANDS] = {0};
    em_shape shape = NUMBER;
    for (int k = 0; k < count; k++) {
        em_traced operand = em_lua_lift(L, k + 1);
        if (operand.shape.rank > 0 && shape.rank > 0 && !em_same_shape(operand.shape, shape)) {
            lua_pushstring(L, em_op_name(op));
            return em_lua_delegate(L, "broadcast", 1);
        }
        refs[k] = operand.ref;
        shape = operand.shape.rank > 0 ? operand.shape : shape;
    }
    em_tape *tape = em_recording_now->tape;
    em_ref ref = em_tape_map(tape, op, refs[0], refs[1], refs[2]);
    /* With no slope to follow, a single call can go on with plain numbers. */
    if (!ref || em_recording_now->general || !is_stepwise(op))
        return push_result(L, ref, shape);
    em_lua_push_shaped(L, shape, em_tape_value(tape, ref), 1);
    return 1;
}

/* A tape computes every branch, so one that is not taken must be unable to fail or leak a NaN. */
static void refuse_in_branch(lua_State *L, const char *deed)
{
    if (em_recording_now->way.count > 0)
        em_lua_fail(L, "%s after a comparison; do that before the first `if`", deed);
}

static int dot(lua_State *L)
{
    em_traced a = em_lua_lift(L, 1), b = em_lua_lift(L, 2);
    size_t rows = a.shape.rank == 2 ? a.shape.rows : 1, width = b.shape.cols;
    if (!a.shape.rank || !b.shape.rank || size_of(a.shape) != rows * b.shape.rows)
        em_lua_fail(L, "multiplies shapes that do not match");
    em_tape *tape = em_recording_now->tape;
    size_t rank = a.shape.rank + b.shape.rank - 2;
    if (rank == 0)
        return push_result(L, em_tape_reduce(tape, EM_STEP_DOT, a.ref, b.ref), NUMBER);
    if (em_recording_varies(a.ref) && em_recording_varies(b.ref))
        refuse_in_branch(L, "multiplies by a matrix that varies");
    em_step step = {.kind = EM_STEP_PRODUCT,
                    .rows = (uint32_t)rows,
                    .inner = (uint32_t)b.shape.rows,
                    .width = (uint32_t)width};
    return push_result(L, em_tape_add(tape, step, rows * width, a.ref, b.ref, 0),
                       rank == 2 ? (em_shape){2, rows, width} : (em_shape){1, rows * width, 1});
}

static int reduce(lua_State *L, em_step_kind kind)
{
    em_ref a = em_lua_lift(L, 1).ref;
    return push_result(L, em_tape_reduce(em_recording_now->tape, kind, a, 0), NUMBER);
}

static int sum(lua_State *L)
{
    return reduce(L, EM_STEP_SUM);
}

static int largest(lua_State *L)
{
    return reduce(L, EM_STEP_LARGEST);
}

/* part(a, start, size[, rows[, cols]]): entries from `start` on, counted from 0 */
static int part(lua_State *L)
{
    em_traced a = em_lua_lift(L, 1);
    size_t start = (size_t)luaL_checkinteger(L, 2), size = (size_t)luaL_checkinteger(L, 3);
    luaL_argcheck(L, start < size_of(a.shape) && size - 1 < size_of(a.shape) - start, 3, "too far");
    return push_result(L, em_tape_slice(em_recording_now->tape, a.ref, start, size),
                       check_shape(L, 4, size));
}

/* gather(a, positions, width[, rows[, cols]]): a's entries are read as rows of that width */
static int gather(lua_State *L)
{
    em_traced a = em_lua_lift(L, 1), positions = em_lua_lift(L, 2);
    size_t width = (size_t)luaL_checkinteger(L, 3), size = size_of(positions.shape) * width;
    luaL_argcheck(L, width > 0 && size_of(a.shape) % width == 0, 3, "does not divide the array");
    if (em_recording_varies(positions.ref))
        refuse_in_branch(L, "looks up an index that varies");
    em_step step = {.kind = EM_STEP_GATHER, .width = (uint32_t)width};
    return push_result(L, em_tape_add(em_recording_now->tape, step, size, a.ref, positions.ref, 0),
                       check_shape(L, 4, size));
}

/* join(list of traced values) -> a vector of all their entries */
static int join(lua_State *L)
{
    lua_Integer count = luaL_len(L, 1);
    luaL_argcheck(L, count > 0, 1, "is empty");
    size_t size = 0, start = 0;
    for (lua_Integer i = 1; i <= count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, 1, i);
        size += size_of(em_lua_lift(L, -1).shape);
    }
    em_tape *tape = em_recording_now->tape;
    em_ref ref = count > 1 ? em_tape_add(tape, (em_step){.kind = EM_STEP_BLANK}, size, 0, 0, 0) : 0;
    for (lua_Integer i = 1; i <= count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, 1, i);
        em_traced piece = em_lua_lift(L, -1);
        ref = count > 1 ? em_tape_write(tape, EM_STEP_PUT, ref, start, piece.ref) : piece.ref;
        start += size_of(piece.shape);
    }
    return push_result(L, ref, (em_shape){1, size, 1});
}

/* variates(an example of them, law, parameter) */
static int variates(lua_State *L)
{
    static const char *const laws[] = {
        [EM_UNIFORM] = "uniform",     [EM_NORMAL] = "normal",   [EM_EXPONENTIAL] = "exponential",
        [EM_LAPLACE] = "laplace",     [EM_STUDENT] = "student", [EM_SIGN] = "rademacher",
        [EM_BERNOULLI] = "bernoulli", [EM_INDEX] = "index",     NULL};
    em_law law = {luaL_checkoption(L, 2, NULL, laws), luaL_optnumber(L, 3, 0)};
    em_shape shape;
    double number;
    const double *values = em_lua_test_shaped(L, 1, &shape, &number);
    if (!em_recording_now || !values || size_of(shape) == 0)
        em_lua_fail(L, "draws an empty array, or draws outside `sample`");
    em_tape *tape = em_recording_now->tape;
    em_ref ref = em_tape_input(tape, EM_BASE_DRAW, size_of(shape), values, 1);
    tape->nodes[ref].law = law;
    return push_result(L, ref, shape);
}

/* poisson(means, uniforms), of one shape */
static int poisson(lua_State *L)
{
    em_traced means = em_lua_lift(L, 1), uniforms = em_lua_lift(L, 2);
    luaL_argcheck(L, em_same_shape(means.shape, uniforms.shape), 1, "has the wrong shape");
    em_ref ref = em_tape_add(em_recording_now->tape, (em_step){.kind = EM_STEP_POISSON},
                             size_of(means.shape), means.ref, uniforms.ref, 0);
    return push_result(L, ref, means.shape);
}

void em_bind_primitives(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"dot", dot},           {"sum", sum},         {"largest", largest},
        {"part", part},         {"gather", gather},   {"join", join},
        {"variates", variates}, {"poisson", poisson}, {0}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_newtable(L);
    for (em_op op = 0; op < EM_OP_COUNT; op++) {
        lua_pushinteger(L, op);
        lua_pushcclosure(L, map, 1);
        lua_setfield(L, -2, em_op_name(op));
    }
    lua_setfield(L, -2, "elementwise");
    lua_setfield(L, -2, "primitives");
}
