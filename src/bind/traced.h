/* Traced values, which stand in for numbers and arrays while a Lua function is recorded. */
#ifndef EM_BIND_TRACED_H
#define EM_BIND_TRACED_H

#include "bind/bind.h"
#include "trace/tape.h"

typedef struct {
    size_t rank, rows, cols; /* rank 0 is a number, 1 a vector, 2 a matrix */
} em_shape;

typedef struct {
    const char *mark;
    uint64_t serial; /* of its recording */
    em_ref ref;
    bool is_row; /* a view of a matrix, so that it cannot be written */
    em_shape shape;
    size_t writable_from; /* if not 0, entries from this one on may be written in place */
} em_traced;

enum { EM_MOST_TESTS = 31 };
#define EM_TOO_MANY_BRANCHES                                                                       \
    "has over 32 ways through its comparisons; write em.where(em.gt(a, b), yes, no), em.max or "   \
    "em.min instead"

/* The comparisons that a call has made. Number k was answered no if that bit is set. */
typedef struct {
    em_ref tests[EM_MOST_TESTS];
    int count;
    uint32_t noes;
} em_way;

typedef struct em_recording {
    em_tape *tape;
    bool general; /* the tape must hold for all inputs, not just these */
    uint64_t serial;
    bool table_made; /* by the last instruction, in this register */
    int table_register;
    bool has_own_tables;
    bool may_branch;
    em_way way;
} em_recording;

/* The innermost recording in progress, or NULL. */
extern em_recording *em_recording_now;

/* Starts a recording on the cleared tape. It takes effect in em_lua_call_watched. */
em_recording em_recording_on(em_tape *tape, bool general);

/* As lua_pcall with one result, but raises inside the function before it does anything that the
 * tape would miss. */
int em_lua_call_watched(lua_State *L, em_recording *recording, int argument_count);

void em_lua_push_traced(lua_State *L, const em_recording *recording, em_ref ref, em_shape shape);
em_traced *em_lua_test_traced(lua_State *L, int index);

/* The argument as a node of the current recording: a traced value, number, array or list. */
em_traced em_lua_lift(lua_State *L, int index);

/* Whether a node differs among the inputs that the current recording must hold for. */
bool em_recording_varies(em_ref ref);

/* Pushes a number, or an array whose entries are `stride` doubles apart in `values`. */
void em_lua_push_shaped(lua_State *L, em_shape shape, const double *values, size_t stride);

/* The shape and entries of a number or array; NULL for any other value. */
const double *em_lua_test_shaped(lua_State *L, int index, em_shape *shape, double *number);

static inline bool em_same_shape(em_shape a, em_shape b)
{
    return a.rank == b.rank && a.rows == b.rows && a.cols == b.cols;
}

#endif
