/* CSV text to and from lists of columns. */
#include "io/csv.h"
#include "bind/bind.h"
#include "io/decimal.h"

static em_bytes check_bytes(lua_State *L, int index)
{
    em_bytes bytes;
    bytes.data = luaL_checklstring(L, index, &bytes.size);
    return bytes;
}

static void push_bytes(lua_State *L, em_bytes bytes)
{
    lua_pushlstring(L, bytes.data, bytes.size);
}

typedef struct {
    lua_State *L;
    lua_Integer count, limit;
} sample;

static bool add_row(void *state, const em_csv_row *row)
{
    sample *rows = state;
    lua_createtable(rows->L, (int)row->count, 1);
    em_lua_set_integer(rows->L, "line", (lua_Integer)row->line);
    for (size_t j = 0; j < row->count; j++) {
        push_bytes(rows->L, row->cells[j]);
        lua_rawseti(rows->L, -2, (lua_Integer)j + 1);
    }
    lua_rawseti(rows->L, -2, ++rows->count);
    return rows->count < rows->limit;
}

/* csv_sample(text, separator, limit) -> the first rows, each with its `line`; why they end early */
static int csv_sample(lua_State *L)
{
    em_bytes text = check_bytes(L, 1);
    char separator = *luaL_checkstring(L, 2);
    sample rows = {L, 0, luaL_checkinteger(L, 3)};
    em_context *ctx = em_lua_context(L);
    lua_newtable(L);
    em_status status = em_csv_scan(ctx, text, separator, add_row, &rows);
    em_lua_check(L, ctx, status == EM_INVALID ? EM_OK : status);
    lua_pushstring(L, status == EM_OK ? NULL : ctx->message);
    return 2;
}

/* csv_cell(cell, decimal_mark) -> "missing", "number" or "text"; the text it stands for */
static int csv_cell(lua_State *L)
{
    static const char *const KINDS[] = {"missing", "number", "text"};
    em_bytes cell = check_bytes(L, 1);
    em_cell_style style = {*luaL_checkstring(L, 2), true, em_cell_plain.missing};
    double value = 0;
    lua_pushstring(L, KINDS[em_cell_read(cell, &style, &value)]);
    push_bytes(L, em_cell_unmarked(cell));
    return 2;
}

static const char *const *check_words(lua_State *L, em_context *ctx, int list)
{
    if (!lua_istable(L, list))
        return em_cell_plain.missing;
    lua_Integer count = luaL_len(L, list);
    const char **words = EM_NEW(ctx, const char *, count + 1);
    em_lua_check(L, ctx, ctx->status);
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(L, list, i + 1);
        luaL_checktype(L, -1, LUA_TSTRING);
        words[i] = lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    return words;
}

/* Pushes a list with a record for each column; those of numbers already hold their `values`. */
static void push_columns(lua_State *L, em_context *ctx, em_csv_table *table, int is_text,
                         size_t capacity)
{
    table->columns = EM_NEW(ctx, em_csv_column, table->width);
    lua_newtable(L);
    for (size_t j = 0; j < table->width && ctx->status == EM_OK; j++) {
        lua_rawgeti(L, is_text, (lua_Integer)j + 1);
        bool text = lua_toboolean(L, -1);
        lua_pop(L, 1);
        lua_newtable(L);
        if (text) {
            table->columns[j].texts = EM_NEW(ctx, em_bytes, capacity);
        } else {
            table->columns[j].numbers = em_lua_push_vector(L, capacity)->data;
            lua_setfield(L, -2, "values");
        }
        lua_rawseti(L, -2, (lua_Integer)j + 1);
    }
    em_lua_check(L, ctx, ctx->status);
}

/* Completes the record on top of the stack. */
static void finish_column(lua_State *L, const em_csv_column *column, size_t rows)
{
    if (column->texts) {
        lua_createtable(L, (int)rows, 0);
        for (size_t i = 0; i < rows; i++) {
            push_bytes(L, column->texts[i]);
            lua_rawseti(L, -2, (lua_Integer)i + 1);
        }
        lua_setfield(L, -2, "values");
    } else {
        em_lua_array_field(L, lua_gettop(L), "values")->rows = rows;
    }
    em_lua_set_integer(L, "filled", (lua_Integer)column->filled);
    em_lua_set_integer(L, "numeric", (lua_Integer)column->numeric);
    em_lua_set_integer(L, "strays", (lua_Integer)column->strays);
    em_lua_set_integer(L, "stray_line", (lua_Integer)column->stray_line);
    push_bytes(L, column->stray);
    lua_setfield(L, -2, "stray");
}

/* csv_read(text, separator, decimal_mark, grouped, first_line, is_text, missing_words)
 * -> columns, the last row's line */
static int csv_read(lua_State *L)
{
    em_bytes text = check_bytes(L, 1);
    luaL_checktype(L, 6, LUA_TTABLE);
    em_csv_table table = {
        .separator = *luaL_checkstring(L, 2),
        .style = {.point = *luaL_checkstring(L, 3), .grouped = lua_toboolean(L, 4)},
        .first_line = (size_t)luaL_checkinteger(L, 5),
        .width = lua_rawlen(L, 6)};
    luaL_argcheck(L, table.width > 0, 6, "no columns");
    lua_settop(L, 7);
    em_context *ctx = em_lua_context(L);
    table.style.missing = check_words(L, ctx, 7);
    push_columns(L, ctx, &table, 6, em_csv_capacity(text, table.width));
    em_lua_check(L, ctx, em_csv_read(ctx, text, &table));
    for (size_t j = 0; j < table.width; j++) {
        lua_rawgeti(L, -1, (lua_Integer)j + 1);
        finish_column(L, &table.columns[j], table.rows);
        lua_pop(L, 1);
    }
    lua_pushinteger(L, (lua_Integer)table.last_line);
    return 2;
}

/* Adds row i of the array, or else of column j of the list of columns at index 1. */
static void add_cells(luaL_Buffer *buffer, const em_array *array, size_t i, size_t j)
{
    for (size_t k = 0; k < (array ? array->cols : 1); k++) {
        char *start = NULL, *end = NULL;
        if (array) {
            start = luaL_prepbuffsize(buffer, EM_DECIMAL_SIZE + 1);
            end = em_csv_write_number(start, array->data[i * array->cols + k]);
        } else {
            lua_rawgeti(buffer->L, 1, (lua_Integer)j + 1);
            if (lua_geti(buffer->L, -1, (lua_Integer)i + 1) != LUA_TSTRING)
                em_lua_fail(buffer->L, "row %zu of text column %zu is not text", i + 1, j + 1);
            em_bytes text = check_bytes(buffer->L, -1);
            lua_replace(buffer->L, 3); /* keeps it alive; the buffer must be on top to grow */
            lua_pop(buffer->L, 1);
            start = luaL_prepbuffsize(buffer, 2 * text.size + 5);
            end = em_csv_write_text(start, text);
        }
        *end++ = ',';
        luaL_addsize(buffer, (size_t)(end - start));
    }
}

/* csv_format(columns, rows) -> text. A column is a vector, a matrix or a list of strings. */
static int csv_format(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    size_t width = lua_rawlen(L, 1), rows = (size_t)luaL_checkinteger(L, 2);
    lua_settop(L, 3);
    em_context *ctx = em_lua_context(L);
    const em_array **arrays = EM_NEW(ctx, const em_array *, width);
    em_lua_check(L, ctx, ctx->status);
    for (size_t j = 0; j < width; j++) {
        lua_rawgeti(L, 1, (lua_Integer)j + 1);
        arrays[j] = luaL_testudata(L, -1, EM_ARRAY_TYPE);
        luaL_argcheck(L, !arrays[j] || arrays[j]->rows == rows, 1, "columns differ in length");
        lua_pop(L, 1);
    }
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    for (size_t i = 0; i < rows; i++) {
        em_lua_check(L, ctx, em_poll(ctx));
        for (size_t j = 0; j < width; j++)
            add_cells(&buffer, arrays[j], i, j);
        if (luaL_bufflen(&buffer) > 0)
            luaL_buffaddr(&buffer)[luaL_bufflen(&buffer) - 1] = '\n';
    }
    luaL_pushresult(&buffer);
    return 1;
}

void em_bind_csv(lua_State *L)
{
    static const luaL_Reg functions[] = {{"csv_sample", csv_sample},
                                         {"csv_cell", csv_cell},
                                         {"csv_read", csv_read},
                                         {"csv_format", csv_format},
                                         {0}};
    luaL_setfuncs(L, functions, 0);
}
