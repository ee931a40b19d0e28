/* The little of MPI that ermine uses. It lives in a module, so that the executable links no MPI.
 * Any failure inside MPI ends the whole job. */
#ifndef EM_NETWORK_H
#define EM_NETWORK_H

#include <stdbool.h>
#include <stddef.h>

#define EM_NETWORK_FILE "ermine-mpi.so"
#define EM_NETWORK_SYMBOL em_network_1 /* renumber when the table changes */

typedef struct {
    /* False if MPI cannot be called from two threads in turn. */
    bool (*start)(int *rank, int *size);
    void (*send)(int to, const void *bytes, int size);
    /* Whether a message waits, from whom and how long. Never blocks. */
    bool (*peek)(int *from, int *size);
    void (*receive)(int from, void *bytes, int size);
    /* From rank 0 to all others. */
    void (*broadcast)(char *bytes, size_t size);
    /* With a status other than 0, ends all ranks and does not return. */
    void (*finish)(int status);
} em_network;

#endif
