/* The built-in problems. Their formulas are in lua/ermine/problems/. */
#ifndef EM_FAMILIES_H
#define EM_FAMILIES_H

#include "stochastic/problem.h"

#define EM_EACH_FAMILY(X)                                                                          \
    X(absreg)                                                                                      \
    X(barycenter)                                                                                  \
    X(coin)                                                                                        \
    X(dataset)                                                                                     \
    X(feldman)                                                                                     \
    X(finite_class)                                                                                \
    X(flat)                                                                                        \
    X(noisy_game)                                                                                  \
    X(growth)                                                                                      \
    X(hidden)                                                                                      \
    X(hidden_max)                                                                                  \
    X(median)                                                                                      \
    X(pl_sine)                                                                                     \
    X(rademacher)                                                                                  \
    X(regression)                                                                                  \
    X(coupled)                                                                                     \
    X(strong)

#define EM_DECLARE_FAMILY(name) EM_DECLARE_KERNELS(em_family, em_##name)
EM_EACH_FAMILY(EM_DECLARE_FAMILY)

/* NULL if there is no such family. */
const em_family *em_find_family(const char *name);

#endif
