/* A finite class of classifiers, known by its losses: a row for each object, a column for each
 * classifier. Columns with the same total loss form a level; level 0 is the best. */
#ifndef EM_OVERFIT_CLASS_H
#define EM_OVERFIT_CLASS_H

#include "base/array.h"
#include "base/context.h"

/* Sums of real losses that differ by this share are taken as equal: 0.1 + 0.2 ties with 0.3. */
#define EM_SUM_TOLERANCE 1e-12

typedef struct {
    size_t objects, columns, levels;
    const double *losses; /* the caller's */
    double *total;        /* of each column */
    size_t *order;        /* the columns by total, then by index */
    size_t *level;        /* of each column */
    double *level_total;

    /* Binary losses, or else NULL. A column is summed as its difference from the centre or, if it
     * is `chained`, from the column before it. */
    uint64_t *bits, *center;
    bool *chained;
    bool by_level;      /* none is chained, so the columns are summed in `order` */
    size_t words;       /* in a column */
    size_t differences; /* over all columns */

    double *transposed; /* real losses, or else NULL */
} em_class;

/* Returns EM_INVALID for a loss outside [0, 1]. The class points into `losses` and ctx. */
em_status em_class_init(em_context *ctx, const em_array *losses, em_class *class);

static inline const uint64_t *em_class_bits(const em_class *class, size_t column)
{
    return class->bits + column * class->words;
}

static inline const double *em_class_reals(const em_class *class, size_t column)
{
    return class->transposed + column * class->objects;
}

/* copies[i] = how many of the `count` records of `size` bytes equal record i, if it is the first of
 * them, and otherwise 0. */
em_status em_count_copies(em_context *ctx, const void *records, size_t count, size_t size,
                          double *copies);

/* The same for the columns of a class. */
em_status em_column_copies(em_context *ctx, const em_class *class, double *copies);

#endif
