/* Writing whole files, and reading the bytes of LIBSVM and .npy files. */
#include "bind/bind.h"
#include "bind/sparse.h"
#include "io/file.h"
#include "io/libsvm.h"
#include "io/npy.h"

/* write_file(path, piece, ...) where a piece is a string or an array */
static int write_file(lua_State *L)
{
    const char *path = luaL_checkstring(L, 1);
    int count = lua_gettop(L) - 1;
    em_context *ctx = em_lua_context(L);
    em_bytes *pieces = EM_NEW(ctx, em_bytes, count);
    em_lua_check(L, ctx, ctx->status);
    for (int i = 0; i < count; i++) {
        const em_array *array = luaL_testudata(L, i + 2, EM_ARRAY_TYPE);
        if (array)
            pieces[i] = (em_bytes){(char *)array->data, em_array_size(array) * sizeof(double)};
        else
            pieces[i].data = luaL_checklstring(L, i + 2, &pieces[i].size);
    }
    em_lua_check(L, ctx, em_file_write(ctx, path, pieces, count));
    return 0;
}

/* libsvm_read(text, base, cols) -> X, y */
static int libsvm_read(lua_State *L)
{
    em_bytes text;
    text.data = luaL_checklstring(L, 1, &text.size);
    int base = (int)luaL_optinteger(L, 2, -1);
    size_t cols = (size_t)luaL_optinteger(L, 3, 0), rows = 0, entries = 0;
    em_libsvm_capacity(text, &rows, &entries);
    em_context *ctx = em_lua_context(L);
    em_sparse *x = em_lua_push_sparse(L, rows, 0, entries);
    em_array *y = em_lua_push_vector(L, rows);
    em_lua_check(L, ctx, em_libsvm_read(ctx, text, base, cols, x, y->data));
    y->rows = x->rows;
    return 2;
}

/* npy_read(file, size) -> array. The file is read into an array, which can often stay the result.
 */
static int npy_read(lua_State *L)
{
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    luaL_argcheck(L, stream->closef, 1, "closed file");
    size_t size = (size_t)luaL_checkinteger(L, 2);
    em_context *ctx = em_lua_context(L);
    em_array *buffer = em_lua_push_vector(L, size / sizeof(double) + 1);
    em_bytes file = {(char *)buffer->data, fread(buffer->data, 1, size, stream->f)};
    em_npy npy;
    em_lua_check(L, ctx, em_npy_open(ctx, file, &npy));
    if (em_npy_is_native(&npy) && npy.rows * npy.cols > 0) {
        *buffer = (em_array){(double *)npy.data, npy.rows, npy.cols, npy.is_matrix};
        return 1;
    }
    em_array *array = em_lua_push_matrix(L, npy.rows, npy.cols);
    array->is_matrix = npy.is_matrix;
    em_lua_check(L, ctx, em_npy_entries(ctx, &npy, array->data));
    return 1;
}

void em_bind_files(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"write_file", write_file}, {"libsvm_read", libsvm_read}, {"npy_read", npy_read}, {0}};
    luaL_setfuncs(L, functions, 0);
}
