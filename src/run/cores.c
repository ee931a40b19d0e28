#include "run/cores.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The file holds "QUOTA PERIOD", or "max PERIOD" for no limit. */
static double quota(void)
{
    char line[64] = "", *rest = NULL;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return INFINITY;
    double allowed = fgets(line, sizeof line, file) ? strtod(line, &rest) : 0;
    (void)fclose(file);
    return allowed > 0 ? ceil(allowed / strtod(rest, NULL)) : INFINITY;
}

int em_usable_cores(void)
{
    cpu_set_t mask;
    long cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                               : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmin((double)cores, quota());
}
