/*
 * A folder can only be locked for reading, and without a file of ours in it. So a run marks one byte of it, in a range
 * that stands for -o and at a place that stands for its filter, and looks for marks elsewhere in that range.
 */
#include "analyse/engine/turns.h"

#include "analyse/base/byte_map.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#define PLACES ((off_t)1 << 30)
#define PAUSE_NS 20000000

static off_t place_of(const char *text)
{
    return (off_t)(hash_bytes(text, strlen(text)) % (PLACES - 2)) + 1;
}

static void set_mark(int folder, short type, off_t place)
{
    fcntl(folder, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = place, .l_len = 1});
}

static bool is_marked(int folder, off_t first, off_t end)
{
    struct flock probe = {.l_type = F_WRLCK, .l_start = first, .l_len = end - first};
    return fcntl(folder, F_OFD_GETLK, &probe) == 0 && probe.l_type == F_RDLCK && probe.l_len == 1;
}

int take_turn(const struct run_options *options)
{
    int folder = open(options->folder, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    off_t range = PLACES * place_of(options->output_folder ? options->output_folder : "");
    off_t own = range + place_of(options->selection_text);
    for (uint64_t attempt = 0; folder >= 0; attempt++) {
        set_mark(folder, F_RDLCK, own);
        if (!is_marked(folder, range, own) && !is_marked(folder, own + 1, range + PLACES))
            break;
        set_mark(folder, F_UNLCK, own);
        /* Two that step back together must not return together. */
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS + (long)(hash_mix((uint64_t)own, attempt) % PAUSE_NS)}, NULL);
    }
    return folder;
}
