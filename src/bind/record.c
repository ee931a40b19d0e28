/* Records a call of a user's function. One that compares traced numbers is called once for each way
 * through it, and the tape chooses among the results. */
#include "bind/model.h"

enum { MOST_WAYS = 32 };

typedef struct {
    lua_State *L;
    int function, ways;
    const em_layout *layout;
    const double *draw;
    em_ref point, first_draw; /* 0 if there is no point, or the draw is passed as it is */
    em_recording recording;
} call;

static void push_arguments(call *self)
{
    const em_layout *layout = self->layout;
    luaL_checkstack(self->L, (int)layout->count + LUA_MINSTACK, "too many arguments");
    for (size_t k = 0, start = 0; k < layout->count; k++) {
        em_shape shape = layout->shapes[k];
        size_t size = shape.rows * shape.cols;
        if (k < layout->point_count)
            em_lua_push_traced(self->L, &self->recording,
                               em_tape_slice(self->recording.tape, self->point, start, size),
                               shape);
        else if (self->first_draw)
            em_lua_push_traced(self->L, &self->recording,
                               self->first_draw + (em_ref)(k - layout->point_count), shape);
        else
            em_lua_push_shaped(self->L, shape, self->draw + start - layout->d, 1);
        start += size;
    }
}

/* 0 after a failure, whose reason is the tape's or else on the stack. */
static em_ref call_once(call *self)
{
    lua_State *L = self->L;
    em_tape *tape = self->recording.tape;
    lua_pushvalue(L, self->function);
    push_arguments(self);
    if (em_lua_call_watched(L, &self->recording, (int)self->layout->count) != LUA_OK)
        return 0;
    const em_traced *result = em_lua_test_traced(L, -1);
    em_ref value = 0;
    if (result && result->serial == self->recording.serial &&
        (!self->point || result->shape.rows * result->shape.cols == 1))
        value = result->ref;
    else if (lua_type(L, -1) == LUA_TNUMBER)
        value = em_tape_number(tape, lua_tonumber(L, -1));
    else if (self->recording.way.count > 0)
        tape->failure = "returns no number on one way through its comparisons; end with `else`";
    else
        tape->failure = "does not return a number";
    lua_pop(L, 1);
    return value;
}

/* The value over all ways whose first `settled` comparisons go as `noes` says. */
static em_ref follow(call *self, int settled, uint32_t noes) // NOLINT(misc-no-recursion)
{
    em_tape *tape = self->recording.tape;
    if (++self->ways > MOST_WAYS) {
        tape->failure = EM_TOO_MANY_BRANCHES;
        return 0;
    }
    self->recording.way.count = 0;
    self->recording.way.noes = noes;
    em_ref value = call_once(self);
    em_way way = self->recording.way;
    for (int k = way.count; value && k-- > settled;) {
        em_ref otherwise = follow(self, k + 1, noes | 1U << k);
        value = otherwise ? em_tape_map(tape, EM_OP_WHERE, way.tests[k], value, otherwise) : 0;
    }
    return value;
}

bool em_lua_record_call(lua_State *L, const em_layout *layout, em_reach reach, const double *point,
                        const double *draw, em_recorded *recorded)
{
    em_tape *tape = &recorded->tape;
    call self = {L, lua_gettop(L), .layout = layout, .draw = draw,
                 .recording = em_recording_on(tape, reach != EM_THIS_CALL)};
    /* The ways through a sampler would take different numbers of draws from its stream. */
    self.recording.may_branch = layout->d > 0;
    if (layout->d > 0)
        self.point = em_tape_input(tape, EM_BASE_POINT, layout->d, point, 1);
    for (size_t k = layout->point_count; reach == EM_ALL_INPUTS && k < layout->count; k++) {
        size_t size = layout->shapes[k].rows * layout->shapes[k].cols;
        em_ref ref = em_tape_input(tape, EM_BASE_DRAW, size, draw, 1);
        self.first_draw = self.first_draw ? self.first_draw : ref;
        draw += size;
    }
    recorded->value = tape->failure ? 0 : follow(&self, 0, 0);
    if (recorded->value && self.point && !tape->failure && reach != EM_ALL_POINTS)
        recorded->gradient = em_tape_gradient(tape, recorded->value, self.point);
    if (tape->failure && lua_gettop(L) == self.function)
        lua_pushstring(L, tape->failure);
    lua_remove(L, self.function);
    return lua_gettop(L) < self.function;
}
