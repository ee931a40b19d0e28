/* Whole files, and arrays as raw bytes. */
#include "bind/bind.h"
#include "io/file.h"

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

void em_bind_files(lua_State *L)
{
    static const luaL_Reg functions[] = {{"write_file", write_file}, {0}};
    luaL_setfuncs(L, functions, 0);
}
