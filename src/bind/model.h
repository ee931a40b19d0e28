/* The tables that lua/ermine/trace/ makes of a user's functions, as models and samplers. */
#ifndef EM_BIND_MODEL_H
#define EM_BIND_MODEL_H

#include "bind/traced.h"
#include "stochastic/problem.h"
#include "trace/model.h"

/* Each lives in ctx, and needs the table at `index` to outlive it. `lanes` is 1 or EM_LANES, and
 * `cursor` may be NULL. When the user's function raises, the context's status becomes EM_CALLBACK,
 * the error stays on top of the stack, and later calls do nothing. */
em_model *em_lua_check_model(lua_State *L, em_context *ctx, int index, size_t lanes,
                             em_cursor *cursor);
em_sampler *em_lua_check_sampler(lua_State *L, em_context *ctx, int index, em_cursor *cursor);

/* The rest is shared by model.c and callback.c. */

typedef struct {
    em_tape tape;
    em_ref value, gradient;
} em_recorded;

/* A function's arguments, or a sampler's results. The first `point_count` make up the point. */
typedef struct {
    em_shape *shapes;
    size_t count, point_count, d, draw_size;
} em_layout;

em_recorded *em_lua_push_recorded(lua_State *L);
em_layout em_lua_check_layout(lua_State *L, em_context *ctx, int index);

/* The inputs for which a tape must hold. */
typedef enum { EM_THIS_CALL, EM_ALL_POINTS, EM_ALL_INPUTS } em_reach;

/* Records the function on top of the stack, and pops it. A tape for all points is only for values,
 * and has no gradient. If that fails, returns false and pushes the reason. */
bool em_lua_record_call(lua_State *L, const em_layout *layout, em_reach reach, const double *point,
                        const double *draw, em_recorded *recorded);

em_model *em_lua_callback_model(lua_State *L, em_context *ctx, int index, size_t lanes,
                                em_cursor *cursor);
em_sampler *em_lua_callback_sampler(lua_State *L, em_context *ctx, int index, em_cursor *cursor);

#endif
