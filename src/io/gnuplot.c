#include "io/gnuplot.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The first three become gnuplot's standard streams. Its output goes to files in memory, which
 * never block it, and our own copy of the pipe's reading end rules out SIGPIPE. */
enum { INPUT, OUTPUT, MESSAGES, FEED, CHANNELS };

static em_status open_channels(em_context *ctx, int *channel)
{
    int ends[2] = {-1, -1};
    bool opened = pipe2(ends, O_CLOEXEC) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0;
    channel[INPUT] = ends[0];
    channel[FEED] = ends[1];
    channel[OUTPUT] = memfd_create("figure", MFD_CLOEXEC);
    channel[MESSAGES] = memfd_create("messages", MFD_CLOEXEC);
    if (!opened || channel[OUTPUT] < 0 || channel[MESSAGES] < 0)
        return em_fail(ctx, EM_FAILED, "cannot start gnuplot: %s", strerror(errno));
    return EM_OK;
}

/* The shell's status for a command that it cannot find. */
enum { NOT_FOUND = 127 };

/* posix_spawn could not tie gnuplot's life to ours. */
static em_status spawn(em_context *ctx, const int *channel, bool persist, pid_t *child)
{
    /* Given a file name, gnuplot stops at the first error; -d skips its start-up files. */
    char *to_file[] = {"gnuplot", "-d", "/dev/stdin", NULL};
    char *to_window[] = {"gnuplot", "-d", "-p", "/dev/stdin", NULL};
    pid_t parent = getpid();
    *child = fork();
    if (*child < 0)
        return em_fail(ctx, EM_FAILED, "cannot start gnuplot: %s", strerror(errno));
    if (*child > 0)
        return EM_OK;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(1);
    if (persist)
        setsid(); /* or a later Ctrl-C in the terminal would close the window */
    for (int stream = INPUT; stream <= MESSAGES; stream++)
        if (dup2(channel[stream], stream) < 0 || fcntl(stream, F_SETFD, 0) < 0)
            _exit(1);
    execvp("gnuplot", persist ? to_window : to_file);
    _exit(NOT_FOUND);
}

/* Returns gnuplot's wait status. The pipe stays open, because gnuplot opens it again by name and
 * would wait for a writer; a last command ends the run instead. */
static int feed_until_exit(int feed, em_bytes script, pid_t child)
{
    static const char QUIT[] = "\nexit gnuplot\n";
    em_bytes pieces[] = {script, {QUIT, sizeof QUIT - 1}};
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (em_stop_signal)
            kill(child, SIGKILL);
        em_bytes *next = pieces[0].size ? pieces : pieces + 1;
        ssize_t sent = next->size ? write(feed, next->data, next->size) : 0;
        if (sent > 0)
            *next = (em_bytes){next->data + sent, next->size - (size_t)sent};
        else
            poll(&(struct pollfd){feed, POLLOUT, 0}, next->size ? 1 : 0, 1);
    }
    return status;
}

/* The text is followed by a zero byte. */
static em_status read_all(em_context *ctx, int file, em_bytes *bytes)
{
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *data = EM_NEW(ctx, char, size + 1);
    EM_TRY(ctx->status);
    if (pread(file, data, size, 0) != (ssize_t)size)
        return em_fail(ctx, EM_FAILED, "cannot read what gnuplot wrote");
    *bytes = (em_bytes){data, size};
    return EM_OK;
}

static em_status run(em_context *ctx, int *channel, em_bytes script, bool persist, em_bytes *output)
{
    pid_t child = 0;
    EM_TRY(open_channels(ctx, channel));
    EM_TRY(spawn(ctx, channel, persist, &child));
    int status = feed_until_exit(channel[FEED], script, child);
    EM_TRY(em_poll(ctx));
    if (status == 0)
        return read_all(ctx, channel[OUTPUT], output);
    if (WIFSIGNALED(status))
        return em_fail(ctx, EM_FAILED, "gnuplot failed: %s", strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == NOT_FOUND)
        return em_fail(ctx, EM_FAILED, "gnuplot is not installed (Debian package gnuplot-nox)");
    em_bytes text = {"", 0};
    EM_TRY(read_all(ctx, channel[MESSAGES], &text));
    while (text.size > 0 && text.data[text.size - 1] == '\n')
        text.size--;
    const char *last_break = memrchr(text.data, '\n', text.size);
    const char *cause = last_break ? last_break + 1 : text.data;
    return em_fail(ctx, EM_FAILED, "gnuplot failed: %.*s", (int)strcspn(cause, "\n"), cause);
}

em_status em_gnuplot(em_context *ctx, em_bytes script, bool persist, em_bytes *output)
{
    int channel[CHANNELS];
    em_status status = run(ctx, channel, script, persist, output);
    for (int k = 0; k < CHANNELS; k++)
        if (channel[k] >= 0)
            close(channel[k]);
    return status;
}
