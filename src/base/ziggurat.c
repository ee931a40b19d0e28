#include "base/ziggurat.h"

#include "base/random.h"

#include <math.h>

/* Box i spans |x| <= width[i] and the heights top[i - 1] .. top[i]. Beside it lies sliver i; sliver
 * 0 is the tail, and the one after the last box is the cap. */
static double width[EM_ZIGGURAT_SLOTS], top[EM_ZIGGURAT_SLOTS], area_before[EM_ZIGGURAT_SLOTS];

static double density(double x)
{
    return exp(-0.5 * x * x);
}

static double area_beyond(double x)
{
    return sqrt(M_PI_2) * erfc(x * M_SQRT1_2);
}

/* The widest box of the given area that stands on `base`, by Newton's method from the right; 0 if
 * none fits. */
static double fit_box(double x, double base, double area)
{
    for (int iteration = 0; iteration < 50; iteration++) {
        double height = density(x);
        double slope = height * (1 - x * x) - base;
        if (slope >= 0 || x <= 0)
            return 0;
        double step = (x * (height - base) - area) / slope;
        x -= step;
        if (fabs(step) < 1e-10)
            return x;
    }
    return 0;
}

static void build(void)
{
    double box_area = sqrt(M_PI_2) / EM_ZIGGURAT_SLOTS;
    width[0] = fit_box(3.5, 0, box_area);
    top[0] = density(width[0]);
    area_before[1] = area_beyond(width[0]);
    int i = 1;
    for (; width[i - 1] > 0; i++) {
        width[i] = fit_box(width[i - 1], top[i - 1], box_area);
        top[i] = density(width[i]);
        area_before[i + 1] = area_before[i] + area_beyond(width[i]) - area_beyond(width[i - 1]) -
                             top[i - 1] * (width[i - 1] - width[i]);
    }
    for (i++; i < EM_ZIGGURAT_SLOTS; i++)
        area_before[i] = area_before[i - 1];
}

const double *em_ziggurat_widths(void)
{
    if (width[0] == 0)
        build();
    return width;
}

double em_ziggurat_rest(uint64_t word)
{
    double sign = word >> 63 ? -1 : 1;
    double area = em_word_to_uniform(word << 1) * area_before[EM_ZIGGURAT_SLOTS - 1];
    size_t i = 0;
    for (size_t stride = EM_ZIGGURAT_SLOTS / 2; stride > 0; stride /= 2)
        i += area_before[i + stride] < area ? stride : 0;

    for (uint64_t position = 0;; position += 2) {
        double u = em_word_to_uniform(em_hash(word, position));
        double v = em_word_to_uniform(em_hash(word, position + 1));
        if (i == 0) {
            double x = sqrt(width[0] * width[0] - 2 * log(u));
            if (v * x < width[0])
                return sign * x;
        } else {
            double x = width[i] + u * (width[i - 1] - width[i]);
            if (top[i - 1] + v * (top[i] - top[i - 1]) < density(x))
                return sign * x;
        }
    }
}
