/* A formula such as cosh x - 1, or an expanded square, subtracts large terms to get a small value.
 * Its rounding error is that of the terms, which only a measurement can reveal. */
#ifndef EM_CANCELLATION_H
#define EM_CANCELLATION_H

#include "stochastic/subject.h"

/* Walks from `from` toward `to`. If the subject's value comes so close to `least` that rounding is
 * a millionth of the difference, returns the size of terms that round so much; else 0.
 * `work` has room for a point. */
double em_cancelled_size(em_subject *subject, const double *from, const double *to, double least,
                         double *work);

#endif
