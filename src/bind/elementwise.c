/* core.elementwise.NAME: each operation on numbers and arrays, with broadcasting. */
#include "base/elementwise.h"
#include "base/select.h"
#include "bind/operands.h"

/* Whether `part` has the shape of `whole`, or is one row or one column of it. */
static bool fits(const em_array *part, const em_array *whole)
{
    if (!part->is_matrix)
        return part->rows == (whole->is_matrix ? whole->cols : whole->rows);
    return whole->is_matrix && (part->rows == whole->rows || part->rows == 1) &&
           (part->cols == whole->cols || part->cols == 1);
}

/* The operand whose shape the result takes; NULL if all are numbers. */
static const em_array *common_shape(lua_State *L, int count, const em_array *const *arrays)
{
    const em_array *shape = NULL;
    for (int k = 0; k < count; k++) {
        if (!arrays[k] || (shape && fits(arrays[k], shape)))
            continue;
        if (shape && !fits(shape, arrays[k]))
            em_lua_fail(L, "shapes do not match: %s and %s", em_lua_describe_shape(L, shape),
                        em_lua_describe_shape(L, arrays[k]));
        shape = arrays[k];
    }
    return shape;
}

static void apply_by_rows(em_op op, const em_array *const *arrays, em_operand *operands,
                          em_array *out)
{
    int count = em_op_arity(op);
    size_t steps[EM_MAX_OPERANDS] = {0};
    for (int k = 0; k < count; k++) {
        if (arrays[k] && arrays[k]->is_matrix) {
            steps[k] = arrays[k]->rows == 1 ? 0 : arrays[k]->cols;
            operands[k].spread = arrays[k]->cols == 1 ? EM_CONSTANT : EM_PER_ENTRY;
        }
    }
    for (size_t i = 0; i < out->rows && out->cols > 0; i++) {
        em_elementwise(op, out->cols, operands, out->data + i * out->cols);
        for (int k = 0; k < count; k++)
            operands[k].data += steps[k];
    }
}

enum { TILE = 512, SHORT_ROW = 16 };

/* For short rows: a repeated row or column is spelt out, for many rows at a time. */
static void apply_by_tiles(em_op op, const em_array *const *arrays, em_operand *operands,
                           em_array *out)
{
    double tiles[EM_MAX_OPERANDS][TILE];
    size_t cols = out->cols;
    for (size_t top = 0; top < out->rows; top += TILE / cols) {
        size_t rows = out->rows - top < TILE / cols ? out->rows - top : TILE / cols;
        for (int k = 0; k < em_op_arity(op); k++) {
            if (!arrays[k])
                continue;
            double *from = arrays[k]->data;
            bool has_rows = arrays[k]->is_matrix && arrays[k]->rows > 1;
            bool has_cols = !arrays[k]->is_matrix || arrays[k]->cols > 1;
            operands[k].data = has_rows && has_cols ? from + top * cols : tiles[k];
            if (!has_rows && has_cols && top == 0)
                em_select_kernels()->copy_rows(&(em_array){from, rows, cols, true}, 0, cols,
                                               tiles[k]);
            for (size_t i = 0; i < rows && !has_cols; i++)
                for (size_t j = 0; j < cols; j++)
                    tiles[k][i * cols + j] = from[has_rows ? top + i : 0];
        }
        em_elementwise(op, rows * cols, operands, out->data + top * cols);
    }
}

/* Applies the operation to the first values on the stack and pushes the result. */
static int apply(lua_State *L, em_op op)
{
    int count = em_op_arity(op);
    const em_array *arrays[EM_MAX_OPERANDS] = {0};
    em_operand operands[EM_MAX_OPERANDS];
    double numbers[EM_MAX_OPERANDS];
    for (int k = 0; k < count; k++) {
        int type = lua_type(L, k + 1);
        if (type == LUA_TNUMBER || (type == LUA_TBOOLEAN && op == EM_OP_WHERE && k == 0)) {
            numbers[k] = type == LUA_TNUMBER ? lua_tonumber(L, k + 1) : lua_toboolean(L, k + 1);
            operands[k] = (em_operand){numbers + k, EM_CONSTANT};
            continue;
        }
        arrays[k] = em_lua_operand(L, k + 1);
        if (!arrays[k])
            return em_lua_delegate(L, em_op_name(op), k + 1);
        operands[k] = (em_operand){arrays[k]->data, EM_PER_ENTRY};
    }
    const em_array *shape = common_shape(L, count, arrays);
    if (!shape) {
        double result = 0;
        em_elementwise(op, 1, operands, &result);
        lua_pushnumber(L, result);
        return 1;
    }
    em_array *out = em_lua_push_like(L, shape);
    bool repeats = false;
    for (int k = 0; k < count; k++)
        repeats |= arrays[k] && em_array_size(arrays[k]) != em_array_size(out);
    if (repeats && out->cols > 1 && out->cols < SHORT_ROW)
        apply_by_tiles(op, arrays, operands, out);
    else if (repeats)
        apply_by_rows(op, arrays, operands, out);
    else
        em_elementwise(op, em_array_size(out), operands, out->data);
    return 1;
}

/* Upvalue 1 is the operation. max and min take any further operands, two at a time. */
static int operate(lua_State *L)
{
    em_op op = (em_op)lua_tointeger(L, lua_upvalueindex(1));
    if (op == EM_OP_NEG)
        lua_settop(L, 1); /* Lua passes __unm its operand twice */
    int count = lua_gettop(L);
    if (count == em_op_arity(op))
        return apply(L, op);
    if (op != EM_OP_MAX && op != EM_OP_MIN)
        em_lua_fail(L, "takes %d argument(s); got %d", em_op_arity(op), count);
    if (count < 2)
        em_lua_fail(L, "takes two or more arguments; for one array write x:%s()", em_op_name(op));
    for (; count > 1; count--) {
        lua_pushvalue(L, lua_upvalueindex(1));
        lua_pushcclosure(L, operate, 1);
        lua_insert(L, -3);
        lua_call(L, 2, 1);
    }
    return 1;
}

void em_bind_elementwise(lua_State *L)
{
    lua_newtable(L);
    for (em_op op = 0; op < EM_OP_COUNT; op++) {
        lua_pushinteger(L, op);
        lua_pushcclosure(L, operate, 1);
        lua_setfield(L, -2, em_op_name(op));
    }
    lua_setfield(L, -2, "elementwise");
}
