/* What the files of the private module ermine.core share. Schemas in lua/ check the user's input
 * first; a binding checks only what would otherwise corrupt memory. */
#ifndef EM_BIND_H
#define EM_BIND_H

#include "base/array.h"
#include "base/context.h"

#include <lauxlib.h>
#include <lua.h>

#define EM_ARRAY_TYPE "ermine.array"

__attribute__((visibility("default"))) int luaopen_ermine_core(lua_State *L);

/* Raises "file:line: em.function: message" for the public call in progress. */
_Noreturn void em_lua_fail(lua_State *L, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Pushes a context whose scratch is freed when the calling C function returns or raises. It must
 * stay on the stack, so push it after reading optional arguments and before any result. */
em_context *em_lua_context(lua_State *L);

/* Raises unless status is EM_OK. For EM_CALLBACK the error must be on top of the stack. */
void em_lua_check(lua_State *L, const em_context *ctx, em_status status);

/* Pushes a userdata whose size the user chose; if memory runs out, the error says for what. */
void *em_lua_push_storage(lua_State *L, size_t bytes);

/* New arrays, 64-byte aligned, with entries not yet set. Lua owns them. */
em_array *em_lua_push_vector(lua_State *L, size_t size);
em_array *em_lua_push_matrix(lua_State *L, size_t rows, size_t cols);
em_array *em_lua_check_array(lua_State *L, int index);
em_array *em_lua_test_array(lua_State *L, int index); /* NULL for any other value */

/* Fields of the table at `table`. Pointers live as long as the table holds the value. */
double em_lua_number_field(lua_State *L, int table, const char *key, double absent);
lua_Integer em_lua_integer_field(lua_State *L, int table, const char *key, lua_Integer absent);
bool em_lua_boolean_field(lua_State *L, int table, const char *key);
em_array *em_lua_array_field(lua_State *L, int table, const char *key); /* NULL if absent */
/* The position of the field's text in the NULL-terminated `names`; 0 if absent. */
int em_lua_choice_field(lua_State *L, int table, const char *key, const char *const names[]);

/* Set a field of the table on top of the stack. */
void em_lua_set_number(lua_State *L, const char *key, double value);
void em_lua_set_integer(lua_State *L, const char *key, lua_Integer value);
void em_lua_set_boolean(lua_State *L, const char *key, bool value);
void em_lua_set_string(lua_State *L, const char *key, const char *value);
/* A copy of `values`, or zeros for NULL. Returns the new entries. */
double *em_lua_set_vector(lua_State *L, const char *key, size_t size, const double *values);

/* Each topic of topics.h adds its functions to the table on top of the stack. */
#define EM_TOPIC(name) void em_bind_##name(lua_State *L);
#include "bind/topics.h"
#undef EM_TOPIC

#endif
