/* Newton directions from the normal matrix. With l1, coordinate sweeps on that matrix propose the
 * signs, and a factorisation on the support then solves for them exactly. */
#include "erm/newton.h"

#include "base/vector.h"

#include <string.h>

enum { MAX_ROUNDS = 50 };

typedef struct {
    em_normal *normal;
    double l1;
    size_t penalised;         /* the leading coordinates that l1 applies to */
    double *point, *gradient; /* x + dx, and the gradient there without the l1 term */
    double *side, *step;      /* on the support */
    uint32_t *support;
} lasso;

static void move_coordinate(const lasso *problem, size_t j, double to)
{
    size_t size = problem->normal->size;
    em_axpy(size, to - problem->point[j], problem->normal->matrix + j * size, problem->gradient);
    problem->point[j] = to;
}

/* Returns how many signs changed. */
static size_t sweep(const lasso *problem)
{
    size_t size = problem->normal->size, changes = 0;
    for (size_t j = 0; j < size; j++) {
        double bend = problem->normal->matrix[j * (size + 1)], from = problem->point[j];
        double pull =
            em_soft(bend * from - problem->gradient[j], j < problem->penalised ? problem->l1 : 0);
        double to = pull != 0 && bend > 0 ? pull / bend : 0;
        if (to != from) {
            changes += (to > 0) != (from > 0) || (to < 0) != (from < 0);
            move_coordinate(problem, j, to);
        }
    }
    return changes;
}

/* Follows the step until the first coordinate reaches zero, and returns its place on the support;
 * or all the way, and returns the support's size. */
static size_t advance(const lasso *problem, double *values)
{
    size_t count = problem->normal->count, blocking = count;
    double length = 1;
    for (size_t k = 0; k < count && problem->support[k] < problem->penalised; k++) {
        if (values[k] * problem->step[k] < 0 && fabs(values[k]) < length * fabs(problem->step[k])) {
            length = -values[k] / problem->step[k];
            blocking = k;
        }
    }
    em_axpy(count, length, problem->step, values);
    em_scale(count, 1 - length, problem->side, problem->side);
    return blocking;
}

static bool solve_on_support(const lasso *problem, double *values)
{
    size_t count = 0;
    for (size_t j = 0; j < problem->normal->size; j++) {
        bool penalised = j < problem->penalised;
        if (penalised && problem->point[j] == 0)
            continue;
        values[count] = problem->point[j];
        problem->side[count] =
            -problem->gradient[j] - (penalised ? copysign(problem->l1, problem->point[j]) : 0);
        problem->support[count++] = (uint32_t)j;
    }
    if (!em_normal_factor(problem->normal, count, problem->support))
        return false;
    while (count > 0 && !em_stop_signal) {
        memcpy(problem->step, problem->side, count * sizeof *values);
        em_normal_solve(problem->normal, problem->step);
        size_t blocking = advance(problem, values);
        if (blocking == count)
            break;
        values[blocking] = problem->side[blocking] = 0;
        em_normal_drop(problem->normal, blocking);
    }
    for (size_t k = 0; k < count; k++)
        move_coordinate(problem, problem->support[k], values[k]);
    return true;
}

static bool is_optimal(const lasso *problem)
{
    for (size_t j = 0; j < problem->penalised; j++)
        if (problem->point[j] == 0 && fabs(problem->gradient[j]) > problem->l1 * (1 + 1e-12))
            return false;
    return true;
}

static bool solve_lasso(em_fit *fit, em_normal *normal, const em_quadratic *quadratic, double *dx)
{
    const em_scratch *mark = fit->ctx->scratch;
    size_t size = normal->size;
    double *room = EM_NEW(fit->ctx, double, 4 * size);
    uint32_t *support = EM_NEW(fit->ctx, uint32_t, size);
    if (fit->ctx->status != EM_OK)
        return false;
    lasso problem = {normal, fit->model->l1, fit->model->d,   dx,
                     room,   room + size,    room + 2 * size, support};
    memcpy(problem.point, quadratic->x, size * sizeof *dx);
    memcpy(problem.gradient, quadratic->gradient, size * sizeof *dx);
    bool solved = true;
    for (int round = 0; round < MAX_ROUNDS && solved && em_poll(fit->ctx) == EM_OK; round++) {
        size_t sweeps = 3 + size / 8; /* as costly as a factorisation */
        while (sweep(&problem) > 0 && --sweeps > 0 && !em_stop_signal)
            continue;
        solved = solve_on_support(&problem, room + 3 * size);
        if (is_optimal(&problem))
            break;
    }
    em_axpy(size, -1, quadratic->x, dx);
    em_release(fit->ctx, mark);
    return solved;
}

static bool solve_smooth(em_normal *normal, const em_quadratic *quadratic, bool factored,
                         double *dx)
{
    if (!factored && !em_normal_factor(normal, normal->size, NULL))
        return false;
    em_scale(normal->size, -1, quadratic->gradient, dx);
    em_normal_solve(normal, dx);
    return true;
}

static double find(em_fit *fit, void *state, const em_quadratic *quadratic, double *dx)
{
    em_normal *normal = state;
    double passes = 0;
    for (bool formed = quadratic->same_weight;; formed = normal->single = false) {
        if (!formed && em_normal_form(fit->ctx, normal, quadratic->weight, fit->model->l2) != EM_OK)
            return NAN;
        passes += !formed;
        if (fit->model->l1 > 0 ? solve_lasso(fit, normal, quadratic, dx)
                               : solve_smooth(normal, quadratic, formed, dx))
            return passes;
        if (!normal->single)
            return NAN;
    }
}

em_direction em_factored_direction(const em_model *model, em_normal *normal)
{
    return (em_direction){model->l1 > 0 ? "proximal_newton" : "newton", normal, find};
}
