/* A rank asks rank 0 for a range of tasks and brings their results when it asks again. Rank 0 runs
 * tasks too, while a second thread answers. All waiting is by sleep, since MPI's own spins. */
#include "run/ranks.h"

#include "run/board.h"
#include "run/helper.h"
#include "run/network_loader.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { REQUEST_BYTES = 1 << 20 };
static const double RANGE_SECONDS = 0.05, SPIN_SECONDS = 3e-4, CLAIM_SECONDS = 0.1;

/* From rank 0: tasks, or else a verdict and, when the job is over, the size of its records. */
typedef struct {
    em_range tasks;
    int64_t verdict, size;
} reply;

struct em_ranks {
    const em_network *network;
    int rank, size;
    em_job job;
    em_buffer outgoing; /* room for a request, then the records since the last one */
    em_request request; /* `returned` holds the tasks in hand */
    bool asked, failed;
    double asked_at, dealt_at, claimed_at;
    int64_t dealt_first;
    size_t shared_size;

    /* Rank 0 only. While the dealer runs, the lock guards these and the network. */
    em_helper dealer;
    pthread_mutex_t lock;
    em_board board;
    em_buffer incoming;
    em_context failure;
    double heard_at;
    bool announced;
    reply own_tasks, own_verdict;
};

static const reply NO_REPLY = {.tasks = {1, 0}, .verdict = EM_RANKS_WAIT};

static em_status out_of_memory(em_context *ctx)
{
    return em_fail(ctx, EM_NO_MEMORY, "not enough memory for the results of tasks");
}

em_status em_ranks_join(em_context *ctx, em_ranks **ranks, int *rank, int *size)
{
    const em_network *network = NULL;
    *ranks = NULL;
    EM_TRY(em_network_load(ctx, &network, rank, size));
    if (!network)
        return EM_OK;
    *ranks = malloc(sizeof **ranks);
    if (!*ranks)
        return out_of_memory(ctx);
    **ranks = (em_ranks){
        .network = network, .rank = *rank, .size = *size, .lock = PTHREAD_MUTEX_INITIALIZER};
    return EM_OK;
}

/* Sleeping for a fixed share of the wait so far bounds both the delay and the cost of looking. */
static double rest_after(double waited)
{
    return fmin(fmax(waited / 32, 5e-5), 5e-3);
}

static void answer(em_ranks *ranks, int rank, reply message)
{
    if (rank != 0)
        ranks->network->send(rank, &message, sizeof message);
    else if (message.verdict == EM_RANKS_WAIT)
        ranks->own_tasks = message;
    else
        ranks->own_verdict = message;
}

static em_status hear(em_ranks *ranks, int rank, em_bytes message)
{
    em_board *board = &ranks->board;
    em_request request;
    memcpy(&request, message.data, sizeof request);
    em_bytes records = {message.data + sizeof request, message.size - sizeof request};
    EM_TRY(em_board_report(&ranks->failure, board, rank, request, records));
    for (int idle = em_board_deal(board); idle >= 0; idle = em_board_deal(board))
        answer(ranks, idle, (reply){.tasks = board->held[idle]});
    if (!ranks->announced && em_board_is_lost(board)) {
        ranks->announced = true;
        answer(ranks, board->failed_rank, (reply){NO_REPLY.tasks, EM_RANKS_LOST, 0});
    }
    return EM_OK;
}

static em_status hear_others(em_ranks *ranks)
{
    for (int from = 0, size = 0; !ranks->failure.status && ranks->network->peek(&from, &size);) {
        if (!em_buffer_reserve(&ranks->incoming, (size_t)size))
            return out_of_memory(&ranks->failure);
        ranks->network->receive(from, ranks->incoming.data, size);
        hear(ranks, from, (em_bytes){ranks->incoming.data, (size_t)size});
        ranks->heard_at = em_clock();
    }
    return ranks->failure.status;
}

static double deal(void *state)
{
    em_ranks *ranks = state;
    pthread_mutex_lock(&ranks->lock);
    hear_others(ranks);
    double rest = rest_after(em_clock() - ranks->heard_at + 4e-3);
    pthread_mutex_unlock(&ranks->lock);
    return rest;
}

em_status em_ranks_begin(em_context *ctx, em_ranks *ranks, em_job job, int64_t signature)
{
    if (ranks->job.finished)
        return em_fail(ctx, EM_FAILED, "the ranks are out of step since an earlier error");
    ranks->job = job;
    ranks->request = (em_request){signature, 1, NO_REPLY.tasks};
    ranks->asked = ranks->failed = ranks->announced = false;
    ranks->own_tasks = ranks->own_verdict = NO_REPLY;
    ranks->outgoing.end = 0;
    ranks->dealt_first = 1;
    if (!em_buffer_append(&ranks->outgoing, &ranks->request, sizeof ranks->request))
        return out_of_memory(ctx);
    if (ranks->rank != 0)
        return EM_OK;
    ranks->heard_at = em_clock();
    EM_TRY(em_board_open(ctx, &ranks->board, job, signature, ranks->size));
    return ranks->board.done < job.last ? em_helper_start(ctx, &ranks->dealer, deal, ranks) : EM_OK;
}

/* Asks for as many tasks as would fill a range's time, and at most four times the last. */
static em_status ask(em_context *ctx, em_ranks *ranks, double now)
{
    double ran = (double)(ranks->request.returned.first - ranks->dealt_first);
    double growth = fmin(4, RANGE_SECONDS / (now - ranks->dealt_at));
    ranks->request.wanted = (int64_t)fmax(1, ran * growth);
    memcpy(ranks->outgoing.data, &ranks->request, sizeof ranks->request);
    em_bytes message = em_buffer_bytes(&ranks->outgoing);
    if (message.size > INT_MAX)
        return em_fail(ctx, EM_INVALID, "the result of a task is over the limit of 2 GB");
    if (ranks->rank == 0) {
        pthread_mutex_lock(&ranks->lock);
        hear(ranks, 0, message);
        pthread_mutex_unlock(&ranks->lock);
    } else {
        ranks->network->send(0, message.data, (int)message.size);
    }
    ranks->outgoing.end = sizeof ranks->request;
    ranks->request.returned = NO_REPLY.tasks;
    ranks->asked = true;
    ranks->asked_at = now;
    return EM_OK;
}

static em_status look_for_reply(em_context *ctx, em_ranks *ranks, reply *found, int64_t *done)
{
    *found = NO_REPLY;
    if (ranks->rank != 0) {
        int from = 0, size = 0;
        if (ranks->network->peek(&from, &size))
            ranks->network->receive(from, found, sizeof *found);
        return EM_OK;
    }
    pthread_mutex_lock(&ranks->lock);
    if (hear_others(ranks) != EM_OK)
        em_fail(ctx, ranks->failure.status, "%s", ranks->failure.message);
    reply *own = ranks->own_verdict.verdict ? &ranks->own_verdict : &ranks->own_tasks;
    *found = *own;
    *own = NO_REPLY;
    if (em_board_is_over(&ranks->board))
        found->verdict = EM_RANKS_OVER;
    *done = ranks->board.done;
    pthread_mutex_unlock(&ranks->lock);
    return ctx->status;
}

static em_status await_reply(em_context *ctx, em_ranks *ranks, reply *found, int64_t *done)
{
    const double start = em_clock();
    while (em_clock() - start < CLAIM_SECONDS) {
        EM_TRY(em_poll(ctx));
        EM_TRY(look_for_reply(ctx, ranks, found, done));
        if (found->verdict || found->tasks.first <= found->tasks.last)
            break;
        double waited = em_clock() - ranks->asked_at;
        if (waited < SPIN_SECONDS)
            sched_yield();
        else
            usleep((useconds_t)(1e6 * rest_after(waited)));
    }
    return EM_OK;
}

em_status em_ranks_claim(em_context *ctx, em_ranks *ranks, int64_t *task, int64_t *done)
{
    em_range *tasks = &ranks->request.returned;
    double now = em_clock();
    /* Tasks may turn out slower or larger than those before; the rest then go back. */
    bool must_ask = tasks->first > tasks->last || ranks->failed ||
                    now - ranks->dealt_at > 2 * RANGE_SECONDS ||
                    em_buffer_size(&ranks->outgoing) > REQUEST_BYTES;
    if (must_ask && !ranks->asked)
        EM_TRY(ask(ctx, ranks, now));
    if (ranks->asked) {
        reply found = NO_REPLY;
        EM_TRY(await_reply(ctx, ranks, &found, done));
        *task = found.verdict;
        ranks->shared_size = (size_t)found.size;
        if (found.tasks.first > found.tasks.last)
            return EM_OK;
        *tasks = found.tasks;
        ranks->asked = ranks->failed = false;
        ranks->dealt_first = tasks->first;
        ranks->dealt_at = now = em_clock();
    }
    ranks->claimed_at = now;
    *task = tasks->first++;
    return EM_OK;
}

em_status em_ranks_submit(em_context *ctx, em_ranks *ranks, em_record record)
{
    record.seconds = em_clock() - ranks->claimed_at;
    ranks->failed |= record.failed;
    return em_record_append(&ranks->outgoing, record) ? EM_OK : out_of_memory(ctx);
}

void em_ranks_halt(em_ranks *ranks)
{
    em_helper_stop(&ranks->dealer);
    em_board_close(&ranks->board);
}

em_status em_ranks_share(em_context *ctx, em_ranks *ranks)
{
    em_ledger *finished = ranks->job.finished;
    em_buffer *records = &finished->records;
    em_ranks_halt(ranks);
    if (ranks->rank == 0) {
        for (int rank = 1; rank < ranks->size; rank++)
            answer(ranks, rank, (reply){NO_REPLY.tasks, EM_RANKS_OVER, (int64_t)records->end});
    } else if (em_buffer_reserve(records, ranks->shared_size)) {
        records->end = ranks->shared_size;
    } else {
        return out_of_memory(ctx);
    }
    ranks->network->broadcast(records->data, records->end);
    EM_TRY(em_ledger_sort(ctx, finished));
    ranks->job.finished = NULL;
    return EM_OK;
}

void em_ranks_finish(em_ranks *ranks, int status)
{
    em_ranks_halt(ranks);
    ranks->network->finish(status);
    free(ranks->outgoing.data);
    free(ranks->incoming.data);
    free(ranks);
}
