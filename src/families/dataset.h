/* A data set as a population: a draw is the number of a row, from 1. */
#ifndef EM_DATASET_H
#define EM_DATASET_H

#include "erm/erm.h"

typedef enum { EM_METRIC_OBJECTIVE, EM_METRIC_LOSS, EM_METRIC_ERROR } em_metric;

typedef struct em_population {
    em_erm_problem fit; /* with no weights or centre; a point is x, then any intercept */
    em_set ball;
    em_metric metric;
    bool general_set; /* the problem's domain is not one that `fit` can state */
    /* Optional, for the squared loss: em_erm_triangle, which scores with no pass over the rows. */
    const double *triangle;
    double reference; /* the metric at the fit on all rows */
} em_population;

#endif
