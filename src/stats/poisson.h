/* Poisson draws. */
#ifndef EM_POISSON_H
#define EM_POISSON_H

/* The count that one uniform number gives, in about sqrt(mean) steps. NaN unless the mean is from
 * 0 to 1e6. */
double em_poisson_draw(double mean, double uniform);

#endif
