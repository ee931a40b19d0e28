#include "run/helper.h"

#include <string.h>

static void *repeat(void *state)
{
    em_helper *helper = state;
    struct timespec until;
    do {
        double rest = helper->chore(helper->state), time = em_clock() + rest;
        until.tv_sec = (time_t)time;
        until.tv_nsec = (long)(1e9 * (time - (double)until.tv_sec));
    } while (sem_clockwait(&helper->stop, CLOCK_MONOTONIC, &until) != 0);
    return NULL;
}

em_status em_helper_start(em_context *ctx, em_helper *helper, em_chore *chore, void *state)
{
    *helper = (em_helper){.chore = chore, .state = state};
    sem_init(&helper->stop, 0, 0);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&helper->thread, NULL, repeat, helper);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        return EM_OK;
    helper->chore = NULL;
    return em_fail(ctx, EM_FAILED, "cannot start a thread: %s", strerror(error));
}

void em_helper_stop(em_helper *helper)
{
    if (!helper->chore)
        return;
    sem_post(&helper->stop);
    pthread_join(helper->thread, NULL);
    helper->chore = NULL;
}
