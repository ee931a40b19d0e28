/* The traced userdata: making one, indexing it, and reading its value. */
#include "bind/traced.h"

#include "bind/operands.h"

#include <string.h>

static const char MARK; /* as for arrays */

void em_lua_push_traced(lua_State *L, const em_recording *recording, em_ref ref, em_shape shape)
{
    *(em_traced *)lua_newuserdatauv(L, sizeof(em_traced), 0) =
        (em_traced){&MARK, recording->serial, ref, false, shape, 0};
    lua_rawgetp(L, LUA_REGISTRYINDEX, &MARK);
    lua_setmetatable(L, -2);
}

em_traced *em_lua_test_traced(lua_State *L, int index)
{
    em_traced *value = lua_touserdata(L, index);
    return value && lua_rawlen(L, index) == sizeof *value && value->mark == &MARK ? value : NULL;
}

void em_lua_push_shaped(lua_State *L, em_shape shape, const double *values, size_t stride)
{
    if (shape.rank == 0) {
        lua_pushnumber(L, *values);
        return;
    }
    double *to =
        em_lua_push_like(L, &(em_array){NULL, shape.rows, shape.cols, shape.rank == 2})->data;
    for (size_t i = 0; i < shape.rows * shape.cols; i++)
        to[i] = values[i * stride];
}

const double *em_lua_test_shaped(lua_State *L, int index, em_shape *shape, double *number)
{
    if (lua_type(L, index) == LUA_TNUMBER) {
        *shape = (em_shape){0, 1, 1};
        *number = lua_tonumber(L, index);
        return number;
    }
    const em_array *array = em_lua_operand(L, lua_absindex(L, index));
    if (array)
        *shape = (em_shape){1 + array->is_matrix, array->rows, array->cols};
    return array ? array->data : NULL;
}

/* Replaces a list that holds traced values by one traced array. */
static const em_traced *stack_list(lua_State *L, int index)
{
    if (!lua_istable(L, index))
        em_lua_fail(L, "uses %s as a number or an array", em_lua_describe(L, index));
    lua_rawgetp(L, LUA_REGISTRYINDEX, &MARK);
    lua_getfield(L, -1, "__stack");
    lua_pushvalue(L, index);
    lua_call(L, 1, 1);
    lua_replace(L, index);
    lua_pop(L, 1);
    return em_lua_test_traced(L, index);
}

em_traced em_lua_lift(lua_State *L, int index)
{
    em_traced *traced = em_lua_test_traced(L, index);
    if (!em_recording_now || (traced && traced->serial != em_recording_now->serial))
        em_lua_fail(L, "uses a traced value that was kept from another call");
    if (traced) {
        traced->writable_from = 0; /* what has been read must not change */
        return *traced;
    }
    em_traced constant = {0};
    double number;
    const double *values = em_lua_test_shaped(L, index, &constant.shape, &number);
    if (!values)
        return *stack_list(L, lua_absindex(L, index));
    size_t size = constant.shape.rows * constant.shape.cols;
    if (size == 0)
        em_lua_fail(L, "uses an empty array");
    constant.ref = em_tape_fixed(em_recording_now->tape, size, values);
    return constant;
}

bool em_recording_varies(em_ref ref)
{
    return em_recording_now->general &&
           em_recording_now->tape->nodes[ref].sources & ~(1U << EM_BASE_WORK);
}

static const double *concrete(lua_State *L, em_traced value, const char *deed)
{
    const em_tape *tape = em_recording_now->tape;
    if (tape->failure)
        em_lua_fail(L, "%s", tape->failure);
    if (em_recording_varies(value.ref))
        em_lua_fail(L, "%s", deed);
    return em_tape_value(tape, value.ref);
}

/* value(traced, what the caller is about to do) -> number or array */
static int value_of(lua_State *L)
{
    em_traced value = em_lua_lift(L, 1);
    em_lua_push_shaped(L, value.shape, concrete(L, value, luaL_checkstring(L, 2)), 1);
    return 1;
}

/* The answer that the way now being recorded gives to a test. */
static bool answer(lua_State *L, em_ref test)
{
    em_way *way = &em_recording_now->way;
    int k = 0;
    while (k < way->count && way->tests[k] != test)
        k++;
    if (!test || k == EM_MOST_TESTS)
        em_lua_fail(L, "%s", test ? EM_TOO_MANY_BRANCHES : em_recording_now->tape->failure);
    if (k == way->count)
        way->tests[way->count++] = test;
    return !(way->noes >> k & 1);
}

/* Upvalue 1 says whether equality passes. */
static int less(lua_State *L)
{
    static const char deed[] = "branches on a comparison; write em.where(em.gt(a, b), yes, no), "
                               "em.max or em.min instead";
    em_traced a = em_lua_lift(L, 1), b = em_lua_lift(L, 2);
    if (a.shape.rank > 0 || b.shape.rank > 0)
        em_lua_fail(L, "compares arrays");
    bool or_equal = lua_toboolean(L, lua_upvalueindex(1));
    if (em_recording_now->may_branch &&
        (em_recording_varies(a.ref) || em_recording_varies(b.ref))) {
        em_op op = or_equal ? EM_OP_LE : EM_OP_LT;
        lua_pushboolean(L, answer(L, em_tape_map(em_recording_now->tape, op, a.ref, b.ref, 0)));
        return 1;
    }
    double left = *concrete(L, a, deed), right = *concrete(L, b, deed);
    lua_pushboolean(L, or_equal ? left <= right : left < right);
    return 1;
}

/* Upvalue 1 is the table of methods. */
static int index_traced(lua_State *L)
{
    em_traced self = em_lua_lift(L, 1);
    if (self.shape.rank == 0)
        em_lua_fail(L, "indexes a number");
    if (lua_type(L, 2) == LUA_TSTRING) {
        const char *key = lua_tostring(L, 2);
        lua_pushvalue(L, 2);
        if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL)
            return 1;
        if (strcmp(key, "rows") != 0 && strcmp(key, "cols") != 0)
            em_lua_fail(L, "uses :%s, which a tape does not cover", key);
        lua_pushinteger(L, (lua_Integer)(*key == 'r' ? self.shape.rows : self.shape.cols));
        return 1;
    }
    if (em_lua_test_traced(L, 2))
        return em_lua_delegate(L, "index", 2);
    if ((size_t)lua_tointeger(L, 2) == self.shape.rows + 1)
        return 0; /* ends ipairs */
    size_t cols = self.shape.cols, i = em_lua_position(L, 2, self.shape.rows, "an index");
    em_lua_push_traced(L, em_recording_now,
                       em_tape_slice(em_recording_now->tape, self.ref, i * cols, cols),
                       (em_shape){self.shape.rank - 1, cols, 1});
    em_lua_test_traced(L, -1)->is_row = true;
    return 1;
}

/* A new vector with the entries of `old`, but for entry i. */
static em_ref copy_around(em_tape *tape, em_ref old, size_t i)
{
    size_t size = em_tape_size(tape, old);
    em_ref ref = em_tape_add(tape, (em_step){.kind = EM_STEP_BLANK}, size, 0, 0, 0);
    if (i > 0)
        ref = em_tape_write(tape, EM_STEP_PUT, ref, 0, em_tape_slice(tape, old, 0, i));
    if (i + 1 < size)
        ref = em_tape_write(tape, EM_STEP_PUT, ref, i + 1,
                            em_tape_slice(tape, old, i + 1, size - i - 1));
    return ref;
}

/* A loop that fills a vector from left to right copies it once, unless it covers up a slope. */
static int assign(lua_State *L)
{
    em_traced *target = em_lua_test_traced(L, 1);
    size_t writable_from = target ? target->writable_from : 0;
    em_traced self = em_lua_lift(L, 1), entry = em_lua_lift(L, 3);
    if (!target || self.shape.rank != 1 || self.is_row || entry.shape.rank != 0 ||
        em_lua_test_traced(L, 2))
        em_lua_fail(L, "assigns other than a number to a fixed entry of a vector");
    em_tape *tape = em_recording_now->tape;
    size_t i = em_lua_position(L, 2, self.shape.rows, "an index");
    bool in_place = writable_from > 0 && i >= writable_from;
    em_ref ref = in_place ? self.ref : copy_around(tape, self.ref, i);
    target->ref = em_tape_write(tape, EM_STEP_PUT, ref, i, entry.ref);
    target->writable_from = in_place || !em_tape_depends(tape, self.ref, EM_BASE_POINT) ? i + 1 : 0;
    return 0;
}

static int length(lua_State *L)
{
    em_traced self = em_lua_lift(L, 1);
    if (self.shape.rank == 0)
        em_lua_fail(L, "takes the length of a number");
    lua_pushinteger(L, (lua_Integer)self.shape.rows);
    return 1;
}

/* shape(traced) -> rank, rows, cols; nothing for any other value */
static int shape_of(lua_State *L)
{
    const em_traced *value = em_lua_test_traced(L, 1);
    if (!value)
        return 0;
    lua_pushinteger(L, (lua_Integer)value->shape.rank);
    lua_pushinteger(L, (lua_Integer)value->shape.rows);
    lua_pushinteger(L, (lua_Integer)value->shape.cols);
    return 3;
}

static int lift(lua_State *L)
{
    em_traced value = em_lua_lift(L, 1);
    em_lua_push_traced(L, em_recording_now, value.ref, value.shape);
    return 1;
}

/* The __array_operation hook. Upvalue 1 is the table of operations. */
static int operate(lua_State *L)
{
    lua_pushvalue(L, 1);
    if (lua_gettable(L, lua_upvalueindex(1)) == LUA_TNIL)
        em_lua_fail(L, "is not covered by a tape");
    lua_replace(L, 1);
    lua_call(L, lua_gettop(L) - 1, 1);
    return 1;
}

/* dispatcher(operations) -> the hook */
static int dispatcher(lua_State *L)
{
    lua_pushcclosure(L, operate, 1);
    return 1;
}

void em_bind_traced(lua_State *L)
{
    static const luaL_Reg metamethods[] = {
        {"__index", index_traced}, {"__newindex", assign}, {"__len", length}, {0}};
    static const luaL_Reg functions[] = {
        {"value", value_of}, {"shape", shape_of}, {"lift", lift}, {"dispatcher", dispatcher}, {0}};
    lua_newtable(L);
    luaL_setfuncs(L, functions, 0);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &MARK);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, "methods");
    luaL_setfuncs(L, metamethods, 1);
    for (int or_equal = 0; or_equal < 2; or_equal++) {
        lua_pushboolean(L, or_equal);
        lua_pushcclosure(L, less, 1);
        lua_setfield(L, -2, or_equal ? "__le" : "__lt");
    }
    lua_setfield(L, -2, "class");
    lua_setfield(L, -2, "traced");
}
