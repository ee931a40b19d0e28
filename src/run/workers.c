/* Each worker takes tasks from a shared counter, so its pipe carries results in rising order and
 * the parent only has to merge. A worker that runs far ahead blocks on its pipe. */
#include "run/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PACKET_BYTES = 1 << 16, AHEAD_BYTES = 1 << 23, WAIT_MILLISECONDS = 100, FEW_TASKS = 2048 };
static const double PACKET_SECONDS = 2e-3;

/* Shared between the processes, one to a cache line. */
typedef struct {
    alignas(64) _Atomic int64_t task;
} slot;

typedef struct {
    pid_t pid; /* 0 once reaped */
    int pipe;  /* -1 once closed */
    em_buffer bytes;
    size_t unsaved; /* at the end of them, not yet given to the journal */
} channel;

struct em_workers {
    int count, started;
    int self; /* this worker's number; -1 in the parent */
    em_job job;
    slot *slots;           /* each worker's current task or 0, then the next unclaimed task */
    int64_t next;          /* parent: the task to hand out next */
    double busy;           /* parent: the seconds that the tasks before it took */
    double began, sent;    /* worker: when its task began, and when it last wrote */
    struct pollfd *polled; /* parent */
    channel channels[];
};

static size_t slot_bytes(const em_workers *workers)
{
    return (size_t)(workers->count + 1) * sizeof(slot);
}

static void become_worker(em_workers *workers, pid_t parent, const int ends[2])
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    (void)signal(SIGINT, SIG_IGN); /* the parent decides what stops */
    (void)signal(SIGTERM, SIG_DFL);
    close(ends[0]);
    for (int i = 0; i < workers->started; i++)
        close(workers->channels[i].pipe);
    workers->self = workers->started;
    workers->channels[workers->self].pipe = ends[1];
    workers->began = workers->sent = em_clock();
}

static em_status start_worker(em_context *ctx, em_workers *workers)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return em_fail(ctx, EM_FAILED, "cannot start a worker: %s; lower --jobs", strerror(errno));
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        become_worker(workers, parent, ends);
        return EM_OK;
    }
    if (pid < 0) {
        em_fail(ctx, EM_FAILED, "cannot start a worker: %s; lower --jobs", strerror(errno));
        close(ends[0]);
    } else {
        workers->channels[workers->started++] = (channel){.pid = pid, .pipe = ends[0]};
    }
    close(ends[1]);
    return ctx->status;
}

em_status em_workers_fork(em_context *ctx, int count, em_job job, em_workers **workers)
{
    em_workers *made = *workers = calloc(1, sizeof *made + (size_t)count * sizeof(channel));
    if (!made)
        return em_fail(ctx, EM_NO_MEMORY, "not enough memory for %d workers", count);
    *made = (em_workers){.count = count, .self = -1, .job = job, .next = job.first};
    made->polled = calloc((size_t)count, sizeof *made->polled);
    made->slots =
        mmap(NULL, slot_bytes(made), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!made->polled || made->slots == MAP_FAILED)
        return em_fail(ctx, EM_NO_MEMORY, "not enough memory for %d workers", count);
    made->slots[count].task = job.first;
    (void)fflush(NULL); /* or each worker would write the buffered output again */
    while (made->started < count && !em_workers_is_worker(made))
        EM_TRY(start_worker(ctx, made));
    return EM_OK;
}

bool em_workers_is_worker(const em_workers *workers)
{
    return workers->self >= 0;
}

static void send_results(em_workers *workers)
{
    channel *own = &workers->channels[workers->self];
    (void)fflush(NULL); /* the parent may end this process as soon as it has the results */
    while (em_buffer_size(&own->bytes) > 0) {
        ssize_t sent =
            write(own->pipe, own->bytes.data + own->bytes.start, em_buffer_size(&own->bytes));
        if (sent < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        own->bytes.start += sent < 0 ? 0 : (size_t)sent;
    }
    workers->began = workers->sent = em_clock();
}

int64_t em_workers_claim(em_workers *workers)
{
    int64_t task = 0;
    do
        task = atomic_fetch_add(&workers->slots[workers->count].task, 1);
    while (em_ledger_find(workers->job.finished, task).value.data);
    if (task > workers->job.last) {
        send_results(workers);
        workers->slots[workers->self].task = 0;
        _exit(EXIT_SUCCESS);
    }
    atomic_store_explicit(&workers->slots[workers->self].task, task, memory_order_relaxed);
    return task;
}

void em_workers_submit(em_workers *workers, em_record result)
{
    em_buffer *bytes = &workers->channels[workers->self].bytes;
    double now = em_clock();
    result.seconds = now - workers->began;
    if (result.failed)
        workers->slots[workers->count].task = workers->job.last + 1;
    if (!em_record_append(bytes, result))
        _exit(EXIT_FAILURE);
    if (result.task == EM_NOTE)
        return;
    workers->began = now;
    /* A result that waits for company is lost if the next task kills this process. */
    bool at_once = workers->job.journal && workers->job.last <= FEW_TASKS;
    if (at_once || em_buffer_size(bytes) >= PACKET_BYTES || now - workers->sent >= PACKET_SECONDS)
        send_results(workers);
}

/* Takes `task` off the channel if it is the earliest result there, and drops notes before it. */
static em_record take_from(channel *from, int64_t task)
{
    em_bytes rest = em_buffer_bytes(&from->bytes);
    em_record record;
    while (em_record_take(&rest, &record) && (record.task == task || record.task == EM_NOTE)) {
        from->bytes.start = from->bytes.end - rest.size;
        if (record.task == task)
            return record;
    }
    return (em_record){0};
}

static bool take_next(em_workers *workers, em_record *result)
{
    *result = em_ledger_find(workers->job.finished, workers->next);
    for (int i = 0; i < workers->count && !result->value.data; i++)
        *result = take_from(&workers->channels[i], workers->next);
    if (!result->value.data)
        return false;
    workers->busy += result->seconds;
    workers->next++;
    return true;
}

/* Returns the worker's wait status. */
static int reap(channel *worker)
{
    int status = 0;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->pipe);
    worker->pid = 0;
    worker->pipe = -1;
    return status;
}

/* Results are saved as they arrive, since the one that is next in order may take hours. */
static em_status save_results(em_context *ctx, const em_workers *workers, channel *from)
{
    em_bytes rest = {from->bytes.data + from->bytes.end - from->unsaved, from->unsaved};
    for (em_record record; em_record_take(&rest, &record); from->unsaved = rest.size)
        EM_TRY(em_journal_add(ctx, workers->job.journal, record));
    return EM_OK;
}

static em_status read_results(em_context *ctx, em_workers *workers, int number)
{
    channel *from = &workers->channels[number];
    if (!em_buffer_reserve(&from->bytes, PACKET_BYTES))
        return em_fail(ctx, EM_NO_MEMORY, "not enough memory for the results of tasks");
    ssize_t got = read(from->pipe, from->bytes.data + from->bytes.end, PACKET_BYTES);
    if (got != 0) {
        size_t size = got < 0 ? 0 : (size_t)got;
        from->bytes.end += size;
        from->unsaved += size;
        return save_results(ctx, workers, from);
    }
    int status = reap(from);
    int64_t task = workers->slots[number].task;
    if (task == 0 && status == 0)
        return EM_OK;
    EM_TRY(em_poll(ctx));
    return em_fail(ctx, EM_FAILED, "a worker died in task %" PRId64 " of %" PRId64 ": %s", task,
                   workers->job.last,
                   WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited");
}

em_status em_workers_receive(em_context *ctx, em_workers *workers, em_record *result)
{
    *result = (em_record){0};
    EM_TRY(em_poll(ctx));
    if (take_next(workers, result))
        return EM_OK;
    for (int i = 0; i < workers->count; i++) {
        const channel *from = &workers->channels[i];
        bool far_ahead = em_buffer_size(&from->bytes) - from->unsaved >= AHEAD_BYTES;
        workers->polled[i] = (struct pollfd){.fd = far_ahead ? -1 : from->pipe, .events = POLLIN};
    }
    if (poll(workers->polled, (nfds_t)workers->count, WAIT_MILLISECONDS) > 0)
        for (int i = 0; i < workers->count; i++)
            if (workers->polled[i].revents)
                EM_TRY(read_results(ctx, workers, i));
    take_next(workers, result);
    return EM_OK;
}

double em_workers_close(em_workers *workers)
{
    if (em_workers_is_worker(workers))
        _exit(EXIT_FAILURE);
    channel *end = workers->channels + workers->started;
    for (channel *worker = workers->channels; worker < end; worker++)
        if (worker->pid)
            kill(worker->pid, SIGKILL);
    for (channel *worker = workers->channels; worker < end; worker++) {
        /* What was finished before an error or a signal may still be in the pipe. */
        em_context last_words = {0};
        while (workers->job.journal && worker->pid && last_words.status == EM_OK &&
               poll(&(struct pollfd){worker->pipe, POLLIN, 0}, 1, 0) > 0)
            read_results(&last_words, workers, (int)(worker - workers->channels));
        if (worker->pid)
            reap(worker);
        free(worker->bytes.data);
    }
    if (workers->slots != MAP_FAILED)
        munmap(workers->slots, slot_bytes(workers));
    int64_t finished = workers->next - workers->job.first;
    double seconds = finished > 0 ? workers->busy / (double)finished : 0;
    free(workers->polled);
    free(workers);
    return seconds;
}
