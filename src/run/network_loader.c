#include "run/network_loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define QUOTE(name) #name
#define NAME_OF(macro) QUOTE(macro)

/* mpirun sets both, and srun --mpi=pmix the second. */
static const char SIZE_VARIABLE[] = "OMPI_COMM_WORLD_SIZE", RANK_VARIABLE[] = "PMIX_RANK";

static em_status find_module(em_context *ctx, char path[PATH_MAX])
{
    static const char *const FOLDERS[] = {"", "/../lib/ermine"};
    char home[PATH_MAX] = "";
    if (readlink("/proc/self/exe", home, sizeof home - 1) > 0)
        *strrchr(home, '/') = '\0';
    for (size_t i = 0; i < sizeof FOLDERS / sizeof *FOLDERS; i++)
        if (snprintf(path, PATH_MAX, "%s%s/%s", home, FOLDERS[i], EM_NETWORK_FILE) < PATH_MAX &&
            access(path, F_OK) == 0)
            return EM_OK;
    return em_fail(ctx, EM_FAILED,
                   "MPI needs " EM_NETWORK_FILE
                   ", which is neither in %.300s nor in ../lib/ermine; "
                   "install libopenmpi-dev and run make again",
                   home);
}

em_status em_network_load(em_context *ctx, const em_network **network, int *rank, int *size)
{
    const char *launched = getenv(SIZE_VARIABLE);
    if (launched ? strcmp(launched, "1") == 0 : !getenv(RANK_VARIABLE))
        return EM_OK;
    char path[PATH_MAX];
    EM_TRY(find_module(ctx, path));
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL); /* Open MPI's plug-ins need its symbols */
    const em_network *found = module ? dlsym(module, NAME_OF(EM_NETWORK_SYMBOL)) : NULL;
    if (!found)
        return em_fail(ctx, EM_FAILED, "cannot load MPI: %s", dlerror());
    if (!found->start(rank, size))
        return em_fail(ctx, EM_FAILED, "this MPI lacks MPI_THREAD_SERIALIZED");
    /* An ermine that the script starts is no rank. */
    unsetenv(SIZE_VARIABLE);
    unsetenv(RANK_VARIABLE);
    *network = found;
    return EM_OK;
}
