/* The results of tasks as bytes, for another process on the same type of machine. */
#ifndef EM_CODEC_H
#define EM_CODEC_H

#include "bind/bind.h"
#include "io/file.h"

/* Encodes nil, a boolean, number, string or array, or a plain table of those, and raises for
 * anything else. The bytes are valid until the next call. */
em_bytes em_lua_encode(lua_State *L, int index);

/* Pushes the value that `bytes` encode. */
void em_lua_decode(lua_State *L, em_bytes bytes);

#endif
