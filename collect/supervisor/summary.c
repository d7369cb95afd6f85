#include "collect/supervisor/summary.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/files.h"
#include "collect/common/host.h"
#include "collect/common/outcome.h"
#include "collect/common/staging.h"
#include "collect/supervisor/census.h"
#include "collect/supervisor/ranks.h"

struct source_total {
    size_t captures;
    size_t in_state[OUTCOME_FAILED + 1];
    struct outcome first[OUTCOME_FAILED + 1];
};

static void add_up(struct source_total *total, const struct census *census, const char *source)
{
    memset(total, 0, sizeof(*total));
    for (size_t i = 0; i < census->count; i++) {
        if (!census->captures[i].of_session)
            continue;
        struct outcome outcome = outcome_read(census->captures[i].folder, source);
        total->captures += outcome.state != OUTCOME_NONE;
        if (total->in_state[outcome.state]++ == 0)
            total->first[outcome.state] = outcome;
    }
}

/* No process had anything to say of the source, so each capture gets the reason from us. */
static void record_silence(struct source_total *total, const struct census *census, const char *source,
                           const char *reason)
{
    for (size_t i = 0; i < census->count; i++)
        if (census->captures[i].of_session && census->captures[i].of_host == !census->process_captures)
            outcome_write(census->captures[i].folder, source, OUTCOME_EMPTY, "%s", reason);
    total->captures = total->in_state[OUTCOME_EMPTY] = 1;
    format_text(total->first[OUTCOME_EMPTY].text, sizeof(total->first[0].text), "%s", reason);
}

/* `silence` is the reason for a source that no capture tells of. `expected` makes it a warning to have got nothing. */
static void tell_source(const struct host_capture *host, const struct census *census, const char *source,
                        const char *silence, bool expected)
{
    static struct source_total total;
    add_up(&total, census, source);
    if (!total.captures && silence)
        record_silence(&total, census, source, silence);
    for (enum outcome_state state = OUTCOME_CAPTURED; state <= OUTCOME_FAILED; state++) {
        size_t count = total.in_state[state];
        bool warns = state == OUTCOME_FAILED || (state == OUTCOME_EMPTY && expected);
        char share[80] = "";
        if (count < total.captures)
            format_text(share, sizeof(share), " in %zu of %zu captures", count, total.captures);
        else if (count > 1)
            format_text(share, sizeof(share), " in %zu captures", count);
        static const char *const verbs[] = {[OUTCOME_CAPTURED] = "", " gave nothing", " failed"};
        if (count && (warns || !host->options->quiet))
            say("%s%s%s%s%s: %s", warns ? "warning: " : "", source, verbs[state], share, count > 1 ? "; the first" : "",
                total.first[state].text);
    }
}

static void tell_sources(const struct host_capture *host, const struct census *census, struct job_sources announced)
{
    const bool *named = host->options->named;
    if (announced.acl)
        tell_source(host, census, "acl",
                    announced.torch ? "no process had set an NPU device while capture was on, or the script uses "
                                      "torch_npu and its profiler recorded no step"
                                    : "no process had set an NPU device while capture was on",
                    true);
    if (announced.mspti)
        tell_source(host, census, "mspti", "no process ran a kernel while capture was on", true);
    if (announced.torch)
        tell_source(host, census, "torch",
                    "no PyTorch operators were recorded. The job may not use PyTorch, or may have ended before the "
                    "schedule's active steps; for one that makes no steps, use --duration",
                    named[SOURCE_TORCH]);
    tell_source(host, census, "spans", NULL, false);
    for (size_t id = 0; id < HOST_SOURCE_COUNT; id++)
        tell_source(host, census, host_sources[id]->name, NULL, named[id]);
}

/* What CANN wrote elsewhere for a process that was killed. */
static void bring_in_staged_data(const struct census *census)
{
    char host[HOST_NAME_MAX + 1];
    host_name(host);
    for (size_t i = 0; i < census->count; i++) {
        const char *writer_host = NULL;
        int pid = 0;
        struct failure failure;
        if (census->captures[i].of_session &&
            json_unpack(census->captures[i].manifest, "{s:s, s:i}", "host", &writer_host, "pid", &pid) == 0 &&
            strcmp(writer_host, host) == 0 && kill(pid, 0) != 0 && errno == ESRCH &&
            !staging_end(census->captures[i].folder, &failure))
            say("warning: %s", failure.text);
    }
}

/* One word of a shell, on one line. The caller frees it. */
static char *quoted(const char *text)
{
    char *word = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&word, &size);
    if (!out)
        return NULL;
    fputc('\'', out);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        if (*byte == '\'')
            fputs("'\\''", out);
        else if (*byte < ' ' || *byte == 0x7f)
            fprintf(out, "'$'\\%03o''", *byte);
        else
            fputc(*byte, out);
    fputc('\'', out);
    fclose(out);
    return word;
}

static void tell_next_command(const struct census *census, const char *directory)
{
    size_t captures = census->process_captures ? census->process_captures : census->host_captures;
    char *word = quoted(directory);
    bool small = census->bytes < 1000000;
    if (captures && word)
        say("%zu capture%s, %.1f %s. Next: npuanalyse %s", captures, PLURAL(captures),
            (double)census->bytes / (small ? 1e3 : 1e6), small ? "kB" : "MB", word);
    else
        say("nothing was captured");
    free(word);
}

void summarise(const struct host_capture *host, struct job_sources announced)
{
    const struct control *control = host->control;
    if (!host->cycles) {
        say("warning: nothing was captured: %s",
            control->settings.enable ? "the run ended before capture began" : "the settings file never enabled it");
        return;
    }
    struct census census = census_take(control->session, control->directory, control->session->start_ns);
    bring_in_staged_data(&census);
    ranks_drop_shared(&census);
    tell_sources(host, &census, announced);
    if (!host->options->quiet)
        tell_next_command(&census, control->directory);
    census_free(&census);
}
