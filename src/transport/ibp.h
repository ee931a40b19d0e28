/* The dual of the entropic barycenter. Plan k is exp((f_ki + g_kj - C_ij) / reg), and the row
 * potentials keep sum_k w_k f_k = 0. */
#ifndef EM_TRANSPORT_IBP_H
#define EM_TRANSPORT_IBP_H

#include "transport/bracket.h"

typedef struct {
    em_bracket *b;
    double reg;      /* the present one, which need not be that of the problem */
    double *reg_log; /* reg log q */
    double entropy;  /* of the measures, weighted */
    double *f;
    /* From em_ibp_sweep. g gives the plans the measures as column sums. */
    double *g, *marginals, *mean, *image; /* the row sums, their weighted mean, and IBP's next f */
    double error, lower;                  /* of the row sums in the 1-norm; the dual objective */
} em_ibp;

/* One Bregman projection on the columns, and a look at the next one on the rows. */
void em_ibp_sweep(em_ibp *s);

/* Reports the bounds of the last sweep and counts an iteration; true if the run is over. */
bool em_ibp_report(em_ibp *s, double passes);

void em_ibp_set_reg(em_ibp *s, double reg);

/* Each starts from s->f, and leaves a sweep of its last point. */
em_status em_anderson_ibp(em_ibp *s);
em_status em_accelerated_ibp(em_ibp *s);
em_status em_fast_ibp(em_ibp *s);

/* Without reg it takes one from tol, and brackets the unregularised value. With reg it sets the
 * answer's potentials and cost. */
em_status em_entropic_barycenter(em_bracket *b, em_barycenter_method method,
                                 em_barycenter_problem *answer);

/* The row and column sums of the plans exp((f + g - C) / reg), each scaled to mass 1. Returns the
 * weighted mean of reg log (their mass). Leaves the transforms of g and f in b->on_rows and
 * b->on_columns. */
double em_softmax_marginals(em_bracket *b, const double *f, const double *g, double *row_sums,
                            double *column_sums);

#endif
