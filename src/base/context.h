/* What every long or fallible computation needs: an error message, scratch memory, cancellation. */
#ifndef EM_CONTEXT_H
#define EM_CONTEXT_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    EM_OK,
    EM_INVALID, /* the input is at fault */
    EM_FAILED,  /* no answer could be computed or written */
    EM_NO_MEMORY,
    EM_CALLBACK, /* the user's function raised; the binding holds the error */
    EM_INTERRUPTED
} em_status;

typedef struct em_scratch em_scratch;

/* Zero-initialise one; em_release(ctx, NULL) frees all it holds. */
typedef struct {
    em_status status; /* of the first failure */
    char message[512];
    em_scratch *scratch;
} em_context;

#define EM_TRY(call)                                                                               \
    do {                                                                                           \
        em_status em_tried = (call);                                                               \
        if (em_tried != EM_OK)                                                                     \
            return em_tried;                                                                       \
    } while (0)

/* Records the failure, unless an earlier one stands, and returns ctx->status. */
em_status em_fail(em_context *ctx, em_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Zeroed, 64-byte aligned memory that lives until released. On failure returns NULL and sets
 * ctx->status, so one EM_TRY(ctx->status) checks a run of allocations. */
void *em_alloc(em_context *ctx, size_t count, size_t size);
#define EM_NEW(ctx, type, count) ((type *)em_alloc(ctx, count, sizeof(type)))

/* The same, but not zeroed: for a large block that is about to be filled. */
void *em_alloc_unset(em_context *ctx, size_t count, size_t size);

/* Asks for huge pages under a large block, whose faults would cost more than the arithmetic. */
void em_prefer_huge_pages(void *block, size_t bytes);

/* Frees what was allocated since `mark` was read from ctx->scratch. */
void em_release(em_context *ctx, const em_scratch *mark);

/* The number of the signal that asks work to stop, or 0. */
extern volatile sig_atomic_t em_stop_signal;

/* Long loops call this often enough to stop within a second. */
static inline em_status em_poll(em_context *ctx)
{
    return em_stop_signal ? em_fail(ctx, EM_INTERRUPTED, "interrupted") : EM_OK;
}

/* Monotonic wall seconds. */
double em_clock(void);

#endif
