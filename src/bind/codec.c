#include "bind/codec.h"

#include "run/buffer.h"

#include <stdlib.h>
#include <string.h>

#define BUFFER "ermine.codec"

enum { MAX_DEPTH = 100 };
/* Journals hold these tags: a change needs a new format version. */
enum { NIL, NO, YES, INTEGER, FLOAT, STRING, VECTOR, MATRIX, TABLE };

static void put(lua_State *L, em_buffer *to, const void *bytes, size_t size)
{
    if (!em_buffer_append(to, bytes, size))
        em_lua_fail(L, "not enough memory for the result of a task");
}

static void put_tag(lua_State *L, em_buffer *to, char tag)
{
    put(L, to, &tag, 1);
}

static void put_word(lua_State *L, em_buffer *to, char tag, const void *word)
{
    put_tag(L, to, tag);
    put(L, to, word, sizeof(int64_t));
}

static void encode(lua_State *L, em_buffer *to, int index, int depth);

/* The length of its list part, then keys and values up to a nil key. */
static void encode_table(lua_State *L, em_buffer *to, int index, int depth)
{
    if (depth == MAX_DEPTH)
        em_lua_fail(L, "the result of a task contains itself, or nests over %d deep", MAX_DEPTH);
    luaL_checkstack(L, 4, NULL);
    put_word(L, to, TABLE, &(uint64_t){lua_rawlen(L, index)});
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        encode(L, to, lua_gettop(L) - 1, depth + 1);
        encode(L, to, lua_gettop(L), depth + 1);
    }
    put_tag(L, to, NIL);
}

static void encode(lua_State *L, em_buffer *to, int index, int depth)
{
    int type = lua_type(L, index);
    const em_array *array = type == LUA_TUSERDATA ? luaL_testudata(L, index, EM_ARRAY_TYPE) : NULL;
    if (type == LUA_TNIL) {
        put_tag(L, to, NIL);
    } else if (type == LUA_TBOOLEAN) {
        put_tag(L, to, lua_toboolean(L, index) ? YES : NO);
    } else if (lua_isinteger(L, index)) {
        put_word(L, to, INTEGER, &(int64_t){lua_tointeger(L, index)});
    } else if (type == LUA_TNUMBER) {
        put_word(L, to, FLOAT, &(double){lua_tonumber(L, index)});
    } else if (type == LUA_TSTRING) {
        put_word(L, to, STRING, &(uint64_t){lua_rawlen(L, index)});
        put(L, to, lua_tostring(L, index), lua_rawlen(L, index));
    } else if (array) {
        put_word(L, to, array->is_matrix ? MATRIX : VECTOR, &(uint64_t){array->rows});
        put(L, to, &(uint64_t){array->cols}, sizeof(uint64_t));
        put(L, to, array->data, em_array_size(array) * sizeof(double));
    } else if (type == LUA_TTABLE && !lua_getmetatable(L, index)) {
        encode_table(L, to, index, depth);
    } else {
        em_lua_fail(L,
                    "a task may return numbers, text, booleans, arrays and plain tables; got a %s",
                    type == LUA_TTABLE ? "table with a metatable" : lua_typename(L, type));
    }
}

em_bytes em_lua_encode(lua_State *L, int index)
{
    lua_getfield(L, LUA_REGISTRYINDEX, BUFFER);
    em_buffer *buffer = lua_touserdata(L, -1);
    lua_pop(L, 1);
    buffer->end = 0;
    encode(L, buffer, lua_absindex(L, index), 0);
    return (em_bytes){buffer->data, buffer->end};
}

/* Bytes from a journal may hold anything, so decoding checks every size. */
static void require(lua_State *L, bool holds)
{
    if (!holds)
        em_lua_fail(L, "a stored result is damaged");
}

static const char *take(lua_State *L, em_bytes *from, size_t size)
{
    require(L, size <= from->size);
    *from = (em_bytes){from->data + size, from->size - size};
    return from->data - size;
}

static void decode(lua_State *L, em_bytes *from, int depth);

static void decode_table(lua_State *L, em_bytes *from, uint64_t length, int depth)
{
    require(L, depth < MAX_DEPTH);
    luaL_checkstack(L, 4, NULL);
    lua_createtable(L, length < from->size && length < INT_MAX ? (int)length : 0, 0);
    for (decode(L, from, depth + 1); !lua_isnil(L, -1); decode(L, from, depth + 1)) {
        decode(L, from, depth + 1);
        lua_rawset(L, -3);
    }
    lua_pop(L, 1);
}

static void decode_array(lua_State *L, em_bytes *from, uint64_t rows, bool is_matrix)
{
    uint64_t cols = 0;
    memcpy(&cols, take(L, from, sizeof cols), sizeof cols);
    require(L, (is_matrix || cols == 1) && (!cols || rows <= from->size / sizeof(double) / cols));
    em_array *array = em_lua_push_matrix(L, rows, cols);
    array->is_matrix = is_matrix;
    size_t size = rows * cols * sizeof(double);
    memcpy(array->data, take(L, from, size), size);
}

static void decode(lua_State *L, em_bytes *from, int depth)
{
    union {
        int64_t integer;
        double number;
        uint64_t size;
    } word = {0};
    unsigned char tag = (unsigned char)*take(L, from, 1);
    require(L, tag <= TABLE);
    if (tag >= INTEGER)
        memcpy(&word, take(L, from, sizeof word), sizeof word);
    if (tag == NIL)
        lua_pushnil(L);
    else if (tag == NO || tag == YES)
        lua_pushboolean(L, tag == YES);
    else if (tag == INTEGER)
        lua_pushinteger(L, word.integer);
    else if (tag == FLOAT)
        lua_pushnumber(L, word.number);
    else if (tag == STRING)
        lua_pushlstring(L, take(L, from, word.size), word.size);
    else if (tag == TABLE)
        decode_table(L, from, word.size, depth);
    else
        decode_array(L, from, word.size, tag == MATRIX);
}

void em_lua_decode(lua_State *L, em_bytes bytes)
{
    decode(L, &bytes, 0);
}

/* copy_result(value) -> what another process would receive */
static int copy_result(lua_State *L)
{
    lua_settop(L, 1);
    em_lua_decode(L, em_lua_encode(L, 1));
    return 1;
}

static int free_buffer(lua_State *L)
{
    free(((em_buffer *)lua_touserdata(L, 1))->data);
    return 0;
}

void em_bind_codec(lua_State *L)
{
    *(em_buffer *)lua_newuserdatauv(L, sizeof(em_buffer), 0) = (em_buffer){0};
    lua_newtable(L);
    lua_pushcfunction(L, free_buffer);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, BUFFER);
    lua_pushcfunction(L, copy_result);
    lua_setfield(L, -2, "copy_result");
}
