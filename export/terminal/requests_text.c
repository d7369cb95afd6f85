#include "export/terminal/requests_text.h"

#include "analyse/base/escape.h"
#include "analyse/base/json.h"
#include "analyse/model/request_parts.h"
#include "export/terminal/figures.h"

#include <inttypes.h>

static int64_t count_at(const json_t *object, const char *key)
{
    return json_integer_at(object, key, 0);
}

static void print_headline(FILE *out, const json_t *server)
{
    int64_t requests = count_at(server, "requests"), cut = requests - count_at(server, "whole_requests");
    int64_t batches = count_at(server, "batches");
    fprintf(out, "%" PRId64 " request%s in %" PRId64 " batch%s over %.3f s", requests, requests == 1 ? "" : "s",
            batches, batches == 1 ? "" : "es", json_real_at(server, "duration_ms", 0) / 1e3);
    if (count_at(server, "output_tokens"))
        fprintf(out, ": %.0f output tokens a second", json_real_at(server, "output_tokens_per_s", 0));
    if (count_at(server, "output_tokens") && count_at(server, "prompt_tokens"))
        fprintf(out, ", and %.0f prompt tokens", json_real_at(server, "prompt_tokens_per_s", 0));
    fputs(".\n", out);
    if (cut)
        fprintf(out, "The records lack the arrival or the end of %" PRId64 ", so some of %s times are not known.\n",
                cut, cut == 1 ? "its" : "their");
}

static void print_latencies(FILE *out, const json_t *server)
{
    static const char *const ROWS[][2] = {{"queue_ms", "in the queue"},
                                          {"ttft_ms", "to first token"},
                                          {"tpot_ms", "per output token"},
                                          {"total_ms", "total"}};
    static const char *const COLUMNS[] = {"mean", "p50", "p90", "p99", "max"};
    fprintf(out, "\n  %-16s", "ms");
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++)
        fprintf(out, "%11s", COLUMNS[column]);
    fprintf(out, "%11s\n", "requests");
    for (size_t row = 0; row < COUNT_OF(ROWS); row++) {
        const json_t *times = json_object_get(server, ROWS[row][0]);
        fprintf(out, "  %-16s", ROWS[row][1]);
        for (size_t column = 0; column < COUNT_OF(COLUMNS); column++)
            print_figure(out, 11, 2, times, COLUMNS[column]);
        print_figure(out, 11, 0, times, "requests");
        fputc('\n', out);
    }
}

static void print_batches(FILE *out, const json_t *server)
{
    const json_t *classes = json_object_get(server, "classes");
    if (!json_array_size(classes))
        return;
    fprintf(out, "\n  %-16s%11s%11s%11s%11s%11s%11s\n", "mean batch", "requests", "at most", "tokens", "ms",
            "device ms", "batches");
    for (size_t i = 0; i < json_array_size(classes); i++) {
        const json_t *class = json_array_get(classes, i);
        fprintf(out, "  %-16s", json_text_at(class, "class"));
        print_figure(out, 11, 1, class, "mean_requests");
        print_figure(out, 11, 0, class, "most_requests");
        print_figure(out, 11, 1, class, "mean_tokens");
        print_figure(out, 11, 2, class, "mean_ms");
        print_figure(out, 11, 2, class, "mean_device_ms");
        print_figure(out, 11, 0, class, "batches");
        fputc('\n', out);
    }
    if (json_is_number(json_object_get(server, "peak_kv_cache_usage")))
        fprintf(out, "\nKV cache: %.0f%% used on average, %.0f%% at most.",
                100 * json_real_at(server, "mean_kv_cache_usage", 0),
                100 * json_real_at(server, "peak_kv_cache_usage", 0));
    else
        fputs("\nKV cache: the records do not say how full it was.", out);
    fprintf(out, " Preemptions: %" PRId64 ".\n", count_at(server, "preemptions"));
}

static void print_parts(FILE *out, const json_t *request)
{
    print_figure(out, 10, 1, request, "total_ms");
    for (unsigned part = 0; part < REQUEST_PART_COUNT; part++)
        print_figure(out, 10, 1, request, REQUEST_PART_KEYS[part]);
}

static void print_slowest(struct memory *memory, FILE *out, const json_t *server)
{
    const json_t *slowest = json_object_get(server, "slowest");
    int64_t explained = count_at(server, "explained_requests"), whole = count_at(server, "whole_requests");
    bool has_device = count_at(server, "device_batches");
    if (!explained) {
        if (whole)
            fprintf(out, "\nNo request is explained: %s.\n",
                    has_device ? "none lies whole within the device captures"
                               : "that needs its queueing and its batches");
        return;
    }
    fprintf(out, "\nWhere the time of the slowest requests went, in ms:\n%30s%10s\n%10s%10s%10s%10s%10s%10s  %s\n",
            "own", "others'", "total", "queue", "prefill", "prefills", "decode", "host", "request");
    for (size_t i = 0; i < json_array_size(slowest); i++) {
        struct buffer id = {.memory = memory};
        escape_terminal(&id, json_text_at(json_array_get(slowest, i), "id"));
        print_parts(out, json_array_get(slowest, i));
        fprintf(out, "  %s\n", buffer_text(&id));
        buffer_free(&id);
    }
    print_parts(out, json_object_get(server, "mean_request"));
    fprintf(out, "  mean of %" PRId64 "\n", explained);
    fputs(has_device ? "Prefill and decode are the device's busy time. Host is the rest, in which the device waited.\n"
                     : "No device capture is here, so prefill and decode include the host's work within each batch.\n",
          out);
    if (explained < whole)
        fprintf(out, "Left out, as %s: %" PRId64 ".\n",
                has_device ? "the device captures do not cover them" : "their queueing or a batch is not recorded",
                whole - explained);
}

static void print_notes(FILE *out, const json_t *notes)
{
    for (size_t i = 0; i < json_array_size(notes); i++)
        for (const struct problem_schema *problem = PROBLEM_SCHEMAS; problem < PROBLEM_SCHEMAS + PROBLEM_COUNT;
             problem++)
            if (text_equal(problem->code, json_text_at(json_array_get(notes, i), "code")))
                fprintf(out, "Note: %s: %" PRId64 ".\n   %s\n", problem->meaning,
                        count_at(json_array_get(notes, i), "count"), problem->advice);
}

void print_servers(struct memory *memory, FILE *out, const json_t *servers)
{
    for (size_t i = 0; i < json_array_size(servers); i++) {
        const json_t *server = json_array_get(servers, i);
        struct buffer path = {.memory = memory};
        escape_terminal(&path, json_text_at(server, "path"));
        if (json_array_size(servers) > 1)
            fprintf(out, "%sServer %s:\n", i ? "\n" : "", buffer_text(&path));
        buffer_free(&path);
        print_headline(out, server);
        print_latencies(out, server);
        print_batches(out, server);
        print_slowest(memory, out, server);
        print_notes(out, json_object_get(server, "notes"));
    }
}
