#ifndef EM_NETWORK_LOADER_H
#define EM_NETWORK_LOADER_H

#include "base/context.h"
#include "run/network.h"

/* If a launcher started this process as one of several ranks, loads the module from beside the
 * executable or from ../lib/ermine, and starts MPI. Otherwise changes nothing. */
em_status em_network_load(em_context *ctx, const em_network **network, int *rank, int *size);

#endif
