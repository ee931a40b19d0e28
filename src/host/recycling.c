/* Lua frees small objects by the thousand, which overflows malloc's own cache; beyond that cache
 * malloc is slower, and locks once a journal or MPI starts a thread. Keeping them in free lists
 * does for a sweep of cheap rows what linking mimalloc does. Every block is still malloc's. */
#include "host/recycling.h"

#include <stdbool.h>
#include <stdlib.h>

enum { LARGEST = 1024, MOST_HELD = 1 << 23 };

typedef struct block {
    struct block *next;
} block;

static block *spare[LARGEST + 1]; /* by size */
static size_t held;

static bool is_small(size_t size)
{
    return size >= sizeof(block) && size <= LARGEST;
}

static void *allocate(void *unused, void *old, size_t old_size, size_t size)
{
    (void)unused;
    if (!old && is_small(size) && spare[size]) {
        block *taken = spare[size];
        spare[size] = taken->next;
        held -= size;
        return taken;
    }
    if (size > 0)
        return realloc(old, size);
    if (old && is_small(old_size) && held < MOST_HELD) {
        ((block *)old)->next = spare[old_size];
        spare[old_size] = old;
        held += old_size;
    } else {
        free(old);
    }
    return NULL;
}

void em_recycle_small_blocks(lua_State *L)
{
#ifdef __SANITIZE_ADDRESS__
    return; /* the sanitizer must see every free */
#endif
    lua_setallocf(L, allocate, NULL);
}
