/* A thread that does a small chore again and again while the main thread runs tasks. */
#ifndef EM_HELPER_H
#define EM_HELPER_H

#include "base/context.h"

#include <pthread.h>
#include <semaphore.h>

/* Returns the seconds to rest before the next turn. */
typedef double em_chore(void *state);

/* Zero-initialise one, and do not move it while it runs. */
typedef struct {
    em_chore *chore; /* NULL unless it runs */
    void *state;
    pthread_t thread;
    sem_t stop;
} em_helper;

/* The thread receives no signals. */
em_status em_helper_start(em_context *ctx, em_helper *helper, em_chore *chore, void *state);

/* Waits for the turn in progress, if the helper runs. */
void em_helper_stop(em_helper *helper);

#endif
