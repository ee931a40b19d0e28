/* feldman: a draw includes each of 2^n nearly orthogonal code words with probability rho.
 * The draw is one number, a key from which that subset is hashed on demand. */
#include "families/lanes.h"
#include "families/scalar.h"

#include <string.h>

enum { FIRST_WORD_COUNT, SEEN_FLAGS }; /* the summary */

static size_t word_count(const em_problem *problem)
{
    return (size_t)1 << problem->d / 8;
}

static em_status init(em_problem *problem)
{
    problem->law = (em_law){EM_UNIFORM, 0};
    problem->draw_size = 1;
    problem->summary_size = SEEN_FLAGS + word_count(problem);
    /* The scores of a bundle, then a bundle of points, then plain scores. */
    size_t size = (word_count(problem) + problem->d) * EM_LANES + word_count(problem);
    problem->work = EM_NEW(problem->ctx, double, size);
    return problem->ctx->status;
}

/* 1 for each key whose draw includes word m, else 0. */
EM_INLINE em_vec includes(const em_problem *problem, em_vec keys, size_t m)
{
    em_bits bits = (em_bits)keys;
    EM_SPLITMIX(bits, m);
    em_vec one_to_two = (em_vec)(bits >> 12 | 0x3FF0000000000000U);
    return em_keep(one_to_two - 1 < problem->parameters.rho, em_splat(1));
}

/* Adds weight * w_m to a vector whose entries lie `stride` apart. */
static void add_word(const em_problem *problem, size_t m, double weight, size_t stride, double *x)
{
    double size = weight / sqrt((double)problem->d);
    for (size_t j = 0; j < problem->d; j++)
        x[j * stride] +=
            __builtin_parityll(m & (size_t)problem->parameters.vector[j]) ? -size : size;
}

/* Every <w_m, x>, by one Walsh-Hadamard transform. */
static const double *all_scores(const em_problem *problem, const double *x)
{
    size_t count = word_count(problem);
    double *scores = problem->work, size = 1 / sqrt((double)problem->d);
    memset(scores, 0, count * sizeof(em_lanes));
    for (size_t j = 0; j < problem->d; j++)
        EM_EACH_PART (v)
            AT(scores, (size_t)problem->parameters.vector[j], v) += size * AT(x, j, v);
    for (size_t half = 1; half < count; half *= 2) {
        for (size_t block = 0; block < count; block += 2 * half) {
            for (size_t m = block; m < block + half; m++) {
                EM_EACH_PART (v) {
                    em_vec low = AT(scores, m, v), high = AT(scores, m + half, v);
                    AT(scores, m, v) = low + high;
                    AT(scores, m + half, v) = low - high;
                }
            }
        }
    }
    return scores;
}

/* Each lane's loss, and the included word that attains it where it is positive. */
static void find_worst(const em_problem *problem, const double *x, const double *draw, double *loss,
                       size_t *word)
{
    em_lanes square, floor;
    dot_lanes(problem->d, x, x, (double *)square);
    unsigned outside = 0; /* no score can pass 1/2 inside the ball of that radius */
    EM_EACH_PART (v) {
        outside |= em_which(square[v] > 0.25);
        floor[v] = em_select(square[v] > 0.25, em_splat(0.5), em_splat(INFINITY));
    }
    set_lanes(loss, 0);
    const double *scores = outside ? all_scores(problem, x) : NULL;
    for (size_t m = 0; scores && m < word_count(problem); m++) {
        EM_EACH_PART (v) {
            if (!em_which(AT(scores, m, v) > floor[v]))
                continue;
            em_mask worse =
                (AT(scores, m, v) > floor[v]) & (includes(problem, PART(draw, v), m) > 0);
            floor[v] = em_select(worse, AT(scores, m, v), floor[v]);
            PART(loss, v) = em_select(worse, floor[v] - 0.5, PART(loss, v));
            for (unsigned over = em_which(worse); over; over &= over - 1)
                word[(size_t)v * EM_WIDTH + (size_t)__builtin_ctz(over)] = m;
        }
    }
}

static const double *gradient(const em_problem *problem, const double *x, const double *draw,
                              double *scale, double *buffer)
{
    size_t word[EM_LANES] = {0};
    find_worst(problem, x, draw, scale, word);
    memset(buffer, 0, problem->d * sizeof(em_lanes));
    for (size_t lane = 0; lane < EM_LANES; lane++)
        if (scale[lane] > 0)
            add_word(problem, word[lane], 1, EM_LANES, buffer + lane);
    set_lanes(scale, 1);
    return buffer;
}

static void loss(const em_problem *problem, const double *x, const double *draw, double *value)
{
    size_t word[EM_LANES];
    find_worst(problem, x, draw, value, word);
}

static double excess(const em_problem *problem, const double *x, double *slope)
{
    size_t count = word_count(problem);
    double *bundle = problem->work + count * EM_LANES, *margins = bundle + problem->d * EM_LANES;
    em_broadcast(problem->d, x, bundle);
    const double *scores = all_scores(problem, bundle);
    for (size_t m = 0; m < count; m++)
        margins[m] = scores[m * EM_LANES] - 0.5;
    double risk = em_expected_maximum(problem->ctx, problem->parameters.rho, count, margins);
    if (slope) {
        memset(slope, 0, problem->d * sizeof *slope);
        for (size_t m = 0; m < count; m++)
            if (margins[m] > 0)
                add_word(problem, m, margins[m], 1, slope);
    }
    return risk;
}

/* The regularised closed form needs the centre w_0. */
static bool folds_for(const em_problem *problem, const em_goal *goal)
{
    for (size_t j = 0; goal->mu > 0 && j < problem->d; j++)
        if (fabs(goal->tilt[j] * sqrt((double)problem->d) - 1) > 1e-12)
            return false;
    return true;
}

static void fold(const em_problem *problem, size_t count, const double *draws, double *summary)
{
    enum { BURST = 4 }; /* draws between looks at whether every lane has seen the word */
    EM_EACH_PART (v) {
        for (size_t j = 0; j < count; j++)
            AT(summary, FIRST_WORD_COUNT, v) += includes(problem, AT(draws, j, v), 0);
        for (size_t m = 0; m < word_count(problem); m++) {
            em_vec seen = AT(summary, SEEN_FLAGS + m, v);
            for (size_t j = 0; j < count && em_which(seen == 0);)
                for (size_t end = j + BURST < count ? j + BURST : count; j < end; j++)
                    seen += includes(problem, AT(draws, j, v), m);
            AT(summary, SEEN_FLAGS + m, v) = seen;
        }
    }
}

/* Among the minimisers of the plain sample risk, a bad one: a word that no draw included. */
static em_status minimise(const em_problem *problem, const em_goal *goal, size_t n,
                          const double *summary, double *x)
{
    memset(x, 0, problem->d * sizeof *x);
    if (goal->mu > 0) {
        add_word(problem, 0, fmax(0.5, 1 - summary[FIRST_WORD_COUNT] / (double)n / goal->mu), 1, x);
        return EM_OK;
    }
    for (size_t m = 0; m < word_count(problem); m++) {
        if (summary[SEEN_FLAGS + m] == 0) {
            add_word(problem, m, 1, 1, x);
            break;
        }
    }
    return EM_OK;
}

const em_family EM_KERNELS(em_feldman) = {.init = init,
                                          .gradient = gradient,
                                          .loss = loss,
                                          .excess = excess,
                                          .folds_for = folds_for,
                                          .fold = fold,
                                          .minimise = minimise};
