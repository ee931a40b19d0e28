#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { ALIGNMENT = 64 };

struct em_scratch {
    em_scratch *older;
};

volatile sig_atomic_t em_stop_signal;

em_status em_fail(em_context *ctx, em_status status, const char *format, ...)
{
    if (ctx->status == EM_OK) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(ctx->message, sizeof ctx->message, format, arguments);
        va_end(arguments);
        ctx->status = status;
    }
    return ctx->status;
}

void em_prefer_huge_pages(void *block, size_t bytes)
{
    enum { PAGE = 4096, LARGE = 4 << 20 };
    if (bytes >= LARGE)
        (void)madvise((char *)block + (-(uintptr_t)block & (PAGE - 1)), bytes - PAGE,
                      MADV_HUGEPAGE);
}

static void *allocate(em_context *ctx, size_t count, size_t size, bool zeroed)
{
    double bytes = (double)count * (double)size;
    size_t whole = sizeof(em_scratch) + ALIGNMENT + count * size;
    em_scratch *block = bytes >= 0x1p46 ? NULL : zeroed ? calloc(1, whole) : malloc(whole);
    if (!block) {
        em_fail(ctx, EM_NO_MEMORY, "not enough memory for %.3g GB of work space", bytes / 1e9);
        return NULL;
    }
    em_prefer_huge_pages(block, count * size);
    block->older = ctx->scratch;
    ctx->scratch = block;
    char *start = (char *)(block + 1);
    return start + (-(uintptr_t)start & (ALIGNMENT - 1));
}

void *em_alloc(em_context *ctx, size_t count, size_t size)
{
    return allocate(ctx, count, size, true);
}

void *em_alloc_unset(em_context *ctx, size_t count, size_t size)
{
    return allocate(ctx, count, size, false);
}

void em_release(em_context *ctx, const em_scratch *mark)
{
    while (ctx->scratch != mark) {
        em_scratch *block = ctx->scratch;
        ctx->scratch = block->older;
        free(block);
    }
}

double em_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
