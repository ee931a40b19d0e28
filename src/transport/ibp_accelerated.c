/* Accelerated IBP and FastIBP. Both minimise the smooth function
 *     phi(f, g) = sum_k w_k (reg log mass(P_k) - <g_k, q_k>)
 * in the inner product that the weights give. A point holds f and then g - reg log q, which is
 * finite where q is 0. */
#include "base/vector.h"
#include "transport/ibp.h"

#include <math.h>
#include <string.h>

typedef struct {
    em_ibp *s;
    size_t on_rows, size;
    double *x, *y, *z, *gradient, *g;
    double passes;
} dual;

static em_status start(em_ibp *s, dual *d)
{
    size_t on_rows = s->b->count * s->b->rows, size = on_rows + s->b->count * s->b->cols;
    double *room = EM_NEW(s->b->monitor->ctx, double, 5 * size);
    EM_TRY(s->b->monitor->ctx->status);
    *d = (dual){
        s, on_rows, size, room, room + size, room + 2 * size, room + 3 * size, room + 4 * size, 0};
    return EM_OK;
}

static double block_product(const em_bracket *b, size_t n, const double *u, const double *v)
{
    double total = 0;
    for (size_t k = 0; k < b->count; k++)
        total += b->w[k] * em_dot(n, u + k * n, v + k * n);
    return total;
}

static double product(const dual *d, const double *u, const double *v)
{
    const em_bracket *b = d->s->b;
    return block_product(b, b->rows, u, v) +
           block_product(b, b->cols, u + d->on_rows, v + d->on_rows);
}

/* Returns phi up to a constant, and sets the gradient. */
static double evaluate(dual *d, const double *point)
{
    em_bracket *b = d->s->b;
    size_t on_columns = d->size - d->on_rows;
    em_combine(on_columns, 1, point + d->on_rows, 1, d->s->reg_log, d->g);
    double value = em_softmax_marginals(b, point, d->g, d->gradient, d->gradient + d->on_rows);
    em_centre(b, d->gradient);
    em_axpy(on_columns, -1, b->q, d->gradient + d->on_rows);
    d->passes++;
    return value - block_product(b, b->cols, point + d->on_rows, b->q);
}

/* Minimises phi over one block of the point that was evaluated last. */
static void project(const dual *d, bool rows, double *point)
{
    const em_bracket *b = d->s->b;
    if (rows) {
        memcpy(point, b->on_rows, d->on_rows * sizeof *point);
        em_centre(d->s->b, point);
    } else {
        memcpy(point + d->on_rows, b->on_columns, (d->size - d->on_rows) * sizeof *point);
    }
}

static bool report(dual *d, const double *point)
{
    memcpy(d->s->f, point, d->on_rows * sizeof *point);
    em_ibp_sweep(d->s);
    double passes = d->passes + 1;
    d->passes = 0;
    return em_ibp_report(d->s, passes);
}

/* Puts x at the minimum of phi between z and y, and returns phi there. It bisects on the slope,
 * which rounding blurs much later than the values. */
static double search_segment(dual *d)
{
    double low = 0, high = 1;
    for (int k = 0; k < 12; k++) {
        double share = (low + high) / 2;
        em_combine(d->size, 1 - share, d->z, share, d->y, d->x);
        evaluate(d, d->x);
        em_combine(d->size, 1, d->y, -1, d->z, d->x);
        *(product(d, d->gradient, d->x) < 0 ? &low : &high) = share;
    }
    em_combine(d->size, 1 - low, d->z, low, d->y, d->x);
    return evaluate(d, d->x);
}

em_status em_accelerated_ibp(em_ibp *s)
{
    dual d;
    EM_TRY(start(s, &d));
    double total = 0;
    do {
        double before = search_segment(&d), length = product(&d, d.gradient, d.gradient);
        memcpy(d.z, d.x, d.size * sizeof *d.x);
        project(&d, 2 * block_product(s->b, s->b->rows, d.gradient, d.gradient) > length, d.z);
        memcpy(d.x, d.gradient, d.size * sizeof *d.x);
        double gain = fmax(before - evaluate(&d, d.z), 0);
        double step = length > 0 ? (gain + sqrt(gain * (gain + 2 * total * length))) / length : 0;
        total += step;
        em_axpy(d.size, -step, d.x, d.y);
    } while (!report(&d, d.z));
    return EM_OK;
}

em_status em_fast_ibp(em_ibp *s)
{
    dual d;
    EM_TRY(start(s, &d));
    for (double t = 1;;) {
        em_combine(d.size, 1 - t, d.z, t, d.y, d.x);
        evaluate(&d, d.x);
        em_axpy(d.size, -s->reg / (4 * t), d.gradient, d.y);
        em_axpy(d.size, -s->reg / 4, d.gradient, d.x);
        double stepped = evaluate(&d, d.x);
        if (stepped < evaluate(&d, d.z)) {
            memcpy(d.z, d.x, d.size * sizeof *d.x);
            evaluate(&d, d.z);
        }
        project(&d, true, d.z);
        if (report(&d, d.z))
            return EM_OK;
        /* That sweep has projected on the columns, and found the next projection on the rows. */
        evaluate(&d, d.z);
        project(&d, false, d.z);
        memcpy(d.z, s->image, d.on_rows * sizeof *d.z);
        t *= (sqrt(t * t + 4) - t) / 2;
    }
}
