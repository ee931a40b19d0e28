#include "overfit/pairs.h"

#include "base/sort.h"
#include "base/vector.h"
#include "overfit/packed.h"

#include <math.h>
#include <string.h>

static double squared_distance(const em_class *class, size_t a, size_t b)
{
    if (!class->bits)
        return em_squared_distance(class->objects, em_class_reals(class, a),
                                   em_class_reals(class, b));
    return (double)em_packed()->distance(class->words, em_class_bits(class, a),
                                         em_class_bits(class, b));
}

double em_mean_square(const em_class *class, size_t a, size_t b)
{
    return squared_distance(class, a, b) / (double)class->objects;
}

typedef struct {
    double radius; /* the distance from the first best column: Hamming's, or Euclid's */
    double shift;  /* the length of its mean, as a vector */
    size_t column;
} placed;

/* Inserts a column among `count` others, which ascend by radius. */
static void insert(placed *sorted, size_t count, placed new)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted[middle].radius <= new.radius)
            low = middle + 1;
        else
            high = middle;
    }
    memmove(sorted + low + 1, sorted + low, (count - low) * sizeof *sorted);
    sorted[low] = new;
}

/* The squared distance of two columns, or any bound on it that is at most `uninteresting`. */
static double distance_above(const em_class *class, const placed *a, const placed *b,
                             double uninteresting)
{
    if (!class->bits)
        return squared_distance(class, a->column, b->column);
    double reach = a->radius + b->radius;
    int64_t enough = (int64_t)(reach - uninteresting) / 2 + 1;
    return reach - 2 * (double)em_packed()->overlap(class->words, em_class_bits(class, a->column),
                                                    em_class_bits(class, b->column),
                                                    em_class_bits(class, class->order[0]),
                                                    (size_t)enough);
}

em_status em_diameters(em_context *ctx, const em_class *class, bool anchored, em_share share,
                       double *mean_square, double *variance)
{
    placed *earlier = EM_NEW(ctx, placed, class->columns);
    EM_TRY(ctx->status);
    double widest = 0, most_varied = 0, objects = (double)class->objects; /* sums, not means */
    for (size_t rank = 0, count = 0; rank < class->columns; rank++) {
        size_t column = class->order[rank];
        double square = squared_distance(class, column, class->order[0]);
        placed a = {class->bits ? square : sqrt(square), class->total[column] / sqrt(objects),
                    column};
        /* The farthest come first, and the triangle inequality rules out most of the others. */
        for (size_t i = rank % share.parts == share.part ? count : 0; i-- > 0;) {
            double reach = a.radius + earlier[i].radius, shift = a.shift - earlier[i].shift;
            reach = class->bits ? reach : reach * reach;
            if (reach <= most_varied)
                break;
            double record =
                most_varied + shift * shift < widest ? most_varied + shift * shift : widest;
            if (reach <= record ||
                (square = distance_above(class, &a, earlier + i, record)) <= record)
                continue;
            widest = fmax(widest, square);
            most_varied = fmax(most_varied, square - shift * shift);
        }
        if (!anchored || rank == 0)
            insert(earlier, count++, a);
        mean_square[class->level[column]] = widest / objects;
        variance[class->level[column]] = most_varied / objects;
        EM_TRY(em_poll(ctx));
    }
    return EM_OK;
}

/* The largest alpha sum(a^2 over training) + beta sum(b^2 over test) of any split. */
static double best_split(em_context *ctx, const em_class *class, size_t train, double alpha,
                         size_t a, double beta, size_t b, double *gains)
{
    size_t objects = class->objects, test = objects - train;
    if (class->bits) {
        /* Each side takes its own errors first, and the shared ones go where they earn more. */
        double shared = (class->total[a] + class->total[b] - squared_distance(class, a, b)) / 2;
        double in = fmin(class->total[a], (double)train), out = fmin(class->total[b], (double)test);
        double clash = fmax(0, in + out - (class->total[a] + class->total[b] - shared));
        return alpha * in + beta * out - clash * fmin(alpha, beta);
    }
    const double *x = em_class_reals(class, a), *y = em_class_reals(class, b);
    for (size_t i = 0; i < objects; i++)
        gains[i] = alpha * x[i] * x[i] - beta * y[i] * y[i];
    if (em_sort_range(ctx, objects, gains, test, test) != EM_OK)
        return 0;
    return beta * em_dot(objects, y, y) + em_sum(train, gains + test);
}

em_status em_sigma2(em_context *ctx, const em_class *class, size_t train, em_share share,
                    double *sigma2)
{
    size_t columns = class->columns;
    double objects = (double)class->objects, beta = 1 / objects;
    double alpha = (objects - (double)train) / (objects * (double)train);
    double *gains = EM_NEW(ctx, double, class->objects);
    double *in = EM_NEW(ctx, double, columns), *out = EM_NEW(ctx, double, columns);
    double *by_in = EM_NEW(ctx, double, columns), *by_out = EM_NEW(ctx, double, columns);
    EM_TRY(ctx->status);
    for (size_t a = 0; a < columns; a++) {
        in[a] = best_split(ctx, class, train, alpha, a, 0, a, gains);
        out[a] = best_split(ctx, class, train, 0, a, beta, a, gains);
        EM_TRY(em_poll(ctx));
    }
    EM_TRY(em_sorting_order(ctx, columns, in, by_in));
    EM_TRY(em_sorting_order(ctx, columns, out, by_out));
    /* A pair earns at most what its columns earn alone, so the scan starts from the top. */
    *sigma2 = 0;
    double price = 0;
    for (size_t i = share.part; i < columns; i += share.parts) {
        size_t a = (size_t)by_in[columns - 1 - i] - 1;
        for (size_t j = columns; j-- > 0 && in[a] + out[(size_t)by_out[j] - 1] > *sigma2;) {
            size_t b = (size_t)by_out[j] - 1;
            /* Any price on a training place gives a bound, and the last pair's is a close one. */
            if (!class->bits &&
                price * (double)train +
                        em_pairing()->better_side(class->objects, alpha, em_class_reals(class, a),
                                                  beta, em_class_reals(class, b), price) <=
                    *sigma2)
                continue;
            *sigma2 = fmax(*sigma2, best_split(ctx, class, train, alpha, a, beta, b, gains));
            price = gains[class->objects - train];
            EM_TRY(em_poll(ctx));
        }
        EM_TRY(em_poll(ctx));
    }
    return ctx->status;
}

static bool is_subset(size_t words, const uint64_t *a, const uint64_t *b)
{
    size_t word = 0;
    while (word < words && !(a[word] & ~b[word]))
        word++;
    return word == words;
}

em_status em_connectivity_bound(em_context *ctx, const em_class *class, const em_gap *gap,
                                em_share share, double *bound)
{
    size_t words = class->words;
    uint64_t *common = EM_NEW(ctx, uint64_t, words); /* the errors of all columns below a */
    EM_TRY(ctx->status);
    *bound = 0;
    for (size_t rank = share.part; rank < class->columns; rank += share.parts) {
        const uint64_t *a = em_class_bits(class, class->order[rank]);
        double errors = class->total[class->order[rank]], above = 0;
        memcpy(common, a, words * sizeof *a);
        for (size_t other = 0; other < class->columns; other++) {
            const uint64_t *b = em_class_bits(class, class->order[other]);
            double more = class->total[class->order[other]] - errors;
            if (more > 1)
                break;
            above += more == 1 && is_subset(words, a, b);
            if (more < 0 && is_subset(words, b, a))
                for (size_t word = 0; word < words; word++)
                    common[word] &= b[word];
        }
        double avoidable = (double)em_packed()->distance(words, a, common);
        *bound +=
            em_split_tail(gap, above, avoidable, errors - avoidable, em_overfit_limit(gap, errors));
        EM_TRY(em_poll(ctx));
    }
    return EM_OK;
}
