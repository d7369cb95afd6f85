#include "analyse/cli/progress.h"

#include "analyse/base/stopwatch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BAR_WIDTH 30
#define SECONDS_BETWEEN_LINES 5
#define SECONDS_BEFORE_ESTIMATE 1
#define SECONDS_BETWEEN_BARS 0.05

struct progress progress_start(size_t total, bool is_silent)
{
    const char *terminal = getenv("TERM");
    struct progress progress = {is_silent || !total,
                                isatty(STDERR_FILENO) && !(terminal && text_equal(terminal, "dumb")),
                                false,
                                total,
                                seconds_now(),
                                seconds_now()};
    if (!progress.is_silent && !progress.on_terminal)
        fprintf(stderr, "Analysing %zu capture%s\n", total, total == 1 ? "" : "s");
    progress_update(&progress, 0, 0);
    return progress;
}

static void print_time_left(double seconds)
{
    if (seconds < 90)
        fprintf(stderr, ", about %.0f s left", MAX(seconds, 1));
    else if (seconds < 90 * 60)
        fprintf(stderr, ", about %.0f min left", seconds / 60);
    else
        fprintf(stderr, ", about %.1f h left", seconds / 3600);
}

void progress_update(struct progress *progress, size_t finished, double share)
{
    double now = seconds_now(), pause = progress->on_terminal ? SECONDS_BETWEEN_BARS : SECONDS_BETWEEN_LINES;
    if (progress->is_silent || ((progress->is_drawn || !progress->on_terminal) && now - progress->shown < pause))
        return;
    progress->shown = now;
    char bar[BAR_WIDTH + 1] = "";
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = (double)i < share * BAR_WIDTH ? '#' : '.';
    if (progress->on_terminal)
        fprintf(stderr, "\r[%s] %3.0f%%  %zu of %zu captures", bar, 100 * share, finished, progress->total);
    else
        fprintf(stderr, "%.0f%%: %zu of %zu captures", 100 * share, finished, progress->total);
    if (now - progress->started >= SECONDS_BEFORE_ESTIMATE && share > 0 && share < 1)
        print_time_left((now - progress->started) * (1 - share) / share);
    fputs(progress->on_terminal ? "\033[K" : "\n", stderr);
    progress->is_drawn = progress->on_terminal;
}

void progress_end(struct progress *progress)
{
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}
