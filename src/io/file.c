#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The static functions return 0 or an errno value. */

static int write_all(int file, em_bytes bytes)
{
    while (bytes.size > 0) {
        ssize_t written = write(file, bytes.data, bytes.size);
        if (written < 0 && (errno != EINTR || em_stop_signal))
            return errno;
        if (written > 0)
            bytes = (em_bytes){bytes.data + written, bytes.size - (size_t)written};
    }
    return 0;
}

static int write_and_close(int file, const em_bytes *pieces, size_t count, bool sync)
{
    int error = 0;
    for (size_t i = 0; i < count && !error; i++)
        error = write_all(file, pieces[i]);
    /* Without this a crash could leave the new name on an empty file. */
    if (!error && sync && fsync(file) != 0 && errno != EINVAL)
        error = errno;
    return close(file) != 0 && !error ? errno : error;
}

int em_make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int error = mkdir(path, 0777) != 0 && errno != EEXIST ? errno : 0;
        *slash = '/';
        if (error)
            return error;
    }
    return 0;
}

/* mkstemp would ignore the umask. */
static int create_beside(const char *path, char temporary[PATH_MAX], int *file)
{
    const char *slash = strrchr(path, '/');
    int folder = slash ? (int)(slash + 1 - path) : 0;
    for (unsigned attempt = 0;; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s.ermine-%d-%u", folder, path, getpid(), attempt) >=
            PATH_MAX)
            return ENAMETOOLONG;
        *file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (*file >= 0)
            return 0;
        if (errno != EEXIST)
            return errno;
    }
}

static int replace(const char *path, const struct stat *earlier, const em_bytes *pieces,
                   size_t count)
{
    enum { LARGE = 1 << 20 };
    char temporary[PATH_MAX];
    int file = -1;
    int error = create_beside(path, temporary, &file);
    if (error)
        return error;
    if (earlier)
        (void)fchmod(file, earlier->st_mode & 0777); /* some file systems have no modes */
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i].size;
    if (size >= LARGE) /* quicker than growing the file, and only a hint */
        (void)fallocate(file, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
    error = write_and_close(file, pieces, count, true);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        (void)unlink(temporary);
    return error;
}

static int write_file(const char *path, const em_bytes *pieces, size_t count)
{
    char target[PATH_MAX];
    struct stat earlier;
    if (stat(path, &earlier) != 0) {
        if (snprintf(target, sizeof target, "%s", path) >= PATH_MAX)
            return ENAMETOOLONG;
        int error = *target ? em_make_folders(target) : ENOENT;
        return error ? error : replace(target, NULL, pieces, count);
    }
    if (!S_ISREG(earlier.st_mode)) {
        int file = open(path, O_WRONLY | O_CLOEXEC);
        return file < 0 ? errno : write_and_close(file, pieces, count, false);
    }
    if (access(path, W_OK) != 0 || !realpath(path, target))
        return errno;
    return replace(target, &earlier, pieces, count);
}

em_status em_file_write(em_context *ctx, const char *path, const em_bytes *pieces, size_t count)
{
    int error = write_file(path, pieces, count);
    return error ? em_fail(ctx, EM_FAILED, "cannot write %.400s: %s", path, strerror(error))
                 : EM_OK;
}
