/* The sparse matrix userdata. */
#ifndef EM_BIND_SPARSE_H
#define EM_BIND_SPARSE_H

#include "base/sparse.h"
#include "bind/bind.h"

/* A new matrix with room for `entries`, owned by Lua. `start` is all zero; the rest is not set. */
em_sparse *em_lua_push_sparse(lua_State *L, size_t rows, size_t cols, size_t entries);

/* A view of an array or a sparse matrix, given as a table's field. */
em_matrix em_lua_matrix_field(lua_State *L, int table, const char *key);

#endif
