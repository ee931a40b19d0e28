/* Writing a file so that it is either complete or as it was. */
#ifndef EM_FILE_H
#define EM_FILE_H

#include "base/context.h"

typedef struct {
    const char *data;
    size_t size;
} em_bytes;

/* Replaces `path` with the pieces, one after another, and makes its folders. A symbolic link is
 * followed and an earlier file's permissions are kept. A pipe or device is written in place. */
em_status em_file_write(em_context *ctx, const char *path, const em_bytes *pieces, size_t count);

/* Makes the folders of a path, which is changed only meanwhile. Returns 0 or an errno value. */
int em_make_folders(char *path);

#endif
