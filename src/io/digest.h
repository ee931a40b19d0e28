/* 64-bit hashes that show a change or damage. They are no defence against forgery. */
#ifndef EM_DIGEST_H
#define EM_DIGEST_H

#include "io/file.h"

uint64_t em_digest(em_bytes bytes, uint64_t seed);

/* False unless `path` is a readable regular file that is not empty. */
bool em_digest_file(const char *path, uint64_t *digest);

#endif
