/*
 * A signal handler cannot walk a folder, and SIGKILL runs none. So a janitor process waits on a pipe, and removes the
 * folder when a byte comes or the last writer has gone.
 */
#include "analyse/engine/unpacked.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_PLACES 8
#define OPEN_FOLDERS 16

static const int STOPS[] = {SIGINT, SIGTERM, SIGHUP};

static struct {
    char root[PATH_MAX];
    pid_t owner, janitor;
    int pipe;
    struct {
        const char *path, *original;
    } places[MOST_PLACES];
    size_t place_count;
} unpacked;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

/* Signals are blocked. It keeps standard error open, so that whoever reads that to its end finds the folder gone. */
__attribute__((noreturn)) static void be_janitor(int ends[2])
{
    setsid();
    close(ends[1]);
    while (read(ends[0], &(char){0}, 1) < 0 && errno == EINTR)
        continue;
    nftw(unpacked.root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    _exit(EXIT_SUCCESS);
}

/* Worker processes inherit the handlers, and leave the folder to their parent. */
static void await_janitor(void)
{
    if (getpid() == unpacked.owner && write(unpacked.pipe, "", 1) == 1)
        while (waitpid(unpacked.janitor, NULL, 0) < 0 && errno == EINTR)
            continue;
}

static void stop(int number)
{
    await_janitor();
    raise(number);
}

static bool start_janitor(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0 || (unpacked.janitor = fork()) < 0)
        return false;
    if (!unpacked.janitor)
        be_janitor(ends);
    /* The read end stays open here too, or a second byte would raise SIGPIPE. */
    unpacked.pipe = ends[1];
    unpacked.owner = getpid();
    atexit(await_janitor);
    for (size_t i = 0; i < COUNT_OF(STOPS); i++) {
        struct sigaction action;
        if (sigaction(STOPS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(STOPS[i], &(struct sigaction){.sa_handler = stop, .sa_flags = (int)SA_RESETHAND}, NULL);
    }
    return true;
}

static bool make_root(const char *scratch)
{
    snprintf(unpacked.root, sizeof unpacked.root, "%s/npuanalyse-XXXXXX", scratch);
    sigset_t all, earlier;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier);
    bool made = mkdtemp(unpacked.root), is_watched = made && start_janitor();
    int cause = errno;
    if (made && !is_watched)
        rmdir(unpacked.root);
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    errno = cause;
    return is_watched;
}

const char *unpacked_place(struct memory *memory, const char *scratch, const char *original, const char *name,
                           struct error *error)
{
    assert(unpacked.place_count < MOST_PLACES);
    bool has_root = unpacked.owner || make_root(scratch);
    const char *folder = has_root ? memory_printf(memory, "%s/%zu", unpacked.root, unpacked.place_count) : NULL;
    if (!folder || mkdir(folder, 0700) != 0) {
        error_system(error, "cannot unpack %s to %s (--scratch)", original, scratch);
        return NULL;
    }
    unpacked.places[unpacked.place_count].original = original;
    return unpacked.places[unpacked.place_count++].path = path_join(memory, folder, name);
}

const char *with_original_paths(struct memory *memory, const char *text)
{
    for (size_t i = 0; i < unpacked.place_count; i++) {
        const char *path = unpacked.places[i].path, *original = unpacked.places[i].original;
        for (const char *found; (found = strstr(text, path));)
            text = memory_printf(memory, "%.*s%s%s", (int)(found - text), text, original, found + strlen(path));
    }
    return text;
}
