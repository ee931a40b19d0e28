/* How the array functions, which have no schema in front of them, read their arguments. */
#ifndef EM_OPERANDS_H
#define EM_OPERANDS_H

#include "bind/bind.h"

/* A new array shaped like `model`, with entries not yet set. */
em_array *em_lua_push_like(lua_State *L, const em_array *model);

/* Pushes the array made from the table at `index`; or else the reason, and returns NULL. */
em_array *em_lua_convert_table(lua_State *L, int index);

/* The array at `index`, where a table of numbers is first replaced by one; else NULL. */
em_array *em_lua_operand(lua_State *L, int index);

/* The end of an operation that cannot use argument `index`. If an argument, or an entry of one,
 * has the metamethod __array_operation, returns its result for (name, arguments...). Else raises.
 */
int em_lua_delegate(lua_State *L, const char *name, int index);

/* The array that a method is called on; it takes at most `most` further arguments. */
em_array *em_lua_self(lua_State *L, int most);

/* The argument, a whole number from 1 to `count`, less one. */
size_t em_lua_position(lua_State *L, int index, size_t count, const char *what);

/* Texts for messages, kept on the stack: "a vector of 3", and any value. */
const char *em_lua_describe_shape(lua_State *L, const em_array *array);
const char *em_lua_describe(lua_State *L, int index);

#endif
