#include "erm/loss.h"

const char *const em_loss_names[] = {"squared",        "huber",    "absolute",
                                     "quantile",       "hinge",    "squared_hinge",
                                     "smoothed_hinge", "logistic", NULL};

/* -y u runs from 0 to `most`. */
static em_term margin_term(double y, double c, double most)
{
    return (em_term){false, y, c, y > 0 ? -most : 0, y > 0 ? 0 : most};
}

em_term em_loss_term(em_loss loss, double y)
{
    switch (loss.kind) {
    case EM_LOSS_SQUARED:
        return (em_term){false, y, 1, -INFINITY, INFINITY};
    case EM_LOSS_HUBER:
        return (em_term){false, y, 1, -loss.parameter, loss.parameter};
    case EM_LOSS_ABSOLUTE:
        return (em_term){false, y, 0, -1, 1};
    case EM_LOSS_QUANTILE:
        return (em_term){false, y, 0, -loss.parameter, 1 - loss.parameter};
    case EM_LOSS_HINGE:
        return margin_term(y, 0, 1);
    case EM_LOSS_SQUARED_HINGE:
        return margin_term(y, 0.5, INFINITY);
    case EM_LOSS_SMOOTHED_HINGE:
        return margin_term(y, loss.parameter, 1);
    case EM_LOSS_LOGISTIC:
        break;
    }
    em_term term = margin_term(y, 4, 1);
    term.logistic = true;
    return term;
}

/* Newton's method on h(t) = t + y z + q (sigmoid(t) + y u), for the logit t of the answer. On the
 * root's side of 0, h is convex or concave throughout, so any start converges. */
double em_logistic_step(double y, double z, double u, double q, double accuracy, double *logit)
{
    enum { MAX_STEPS = 1000 };
    double side = y * z + q * (0.5 + y * u) > 0 ? -1 : 1, t = *logit, sigmoid = 0;
    for (int k = 0; k < MAX_STEPS; k++) {
        t = side * t > 0 ? t : 0;
        double small = exp(-fabs(t)), share = 1 / (1 + small), bend = small * share * share;
        sigmoid = side > 0 ? share : small * share;
        double move = -(t + y * z + q * (sigmoid + y * u)) / (1 + q * bend);
        t += move;
        if (!(fabs(move) > accuracy)) {
            sigmoid += bend * move;
            break;
        }
    }
    *logit = t;
    return -y * sigmoid;
}
