#include "io/digest.h"

#include <stdio.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL /* one library fewer to load at each start */
#include <xxhash.h>

uint64_t em_digest(em_bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

bool em_digest_file(const char *path, uint64_t *digest)
{
    struct stat about;
    bool has_data = stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
    FILE *file = has_data ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char piece[1 << 16];
    *digest = 0;
    for (size_t size = 0; (size = fread(piece, 1, sizeof piece, file)) > 0;)
        *digest = em_digest((em_bytes){piece, size}, *digest);
    bool whole = !ferror(file);
    (void)fclose(file);
    return whole;
}
