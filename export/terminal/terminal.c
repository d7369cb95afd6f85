#include "export/terminal/terminal.h"

#include "analyse/base/escape.h"
#include "analyse/base/json.h"
#include "export/terminal/findings_text.h"

#include <inttypes.h>

struct printer {
    FILE *out;
    struct buffer text;
};

/* Valid until the next call. */
static const char *escaped(struct printer *printer, const char *text)
{
    printer->text.length = 0;
    escape_terminal(&printer->text, text);
    return buffer_text(&printer->text);
}

void print_message(struct memory *memory, FILE *out, const char *text)
{
    struct printer printer = {out, {.memory = memory}};
    fprintf(out, "npuanalyse: %s\n", escaped(&printer, text));
    buffer_free(&printer.text);
}

static void print_count(FILE *out, int64_t count)
{
    if (count >= 1000) {
        print_count(out, count / 1000);
        fprintf(out, ",%03d", (int)(count % 1000));
    } else {
        fprintf(out, "%" PRId64, count);
    }
}

static void print_size(FILE *out, int64_t bytes)
{
    if (bytes >= 1000000000)
        fprintf(out, "%.2f GB", (double)bytes / 1e9);
    else if (bytes >= 1000000)
        fprintf(out, "%.1f MB", (double)bytes / 1e6);
    else
        fprintf(out, "%.0f kB", (double)bytes / 1e3);
}

static int64_t sum_of(const json_t *list, const char *key)
{
    int64_t sum = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        sum += json_integer_at(json_array_get(list, i), key, 0);
    return sum;
}

/* Sums the entries of every capture's list by their code; "file" is the first one's, and "files" counts them. */
static json_t *merged_by_code(const json_t *captures, const char *list_name)
{
    json_t *merged = json_object();
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i), *list = json_object_get(capture, list_name);
        for (size_t j = 0; j < json_array_size(list); j++) {
            json_t *entry = json_array_get(list, j), *sum = json_object_get(merged, json_text_at(entry, "code"));
            if (!sum) {
                sum = json_pack("{sO sO}", "first", entry, "capture", capture);
                json_object_set_new(merged, json_text_at(entry, "code"), sum);
            }
            json_object_set_new(sum, "count",
                                json_integer(json_integer_at(sum, "count", 0) + json_integer_at(entry, "count", 0)));
            json_object_set_new(sum, "files", json_integer(json_integer_at(sum, "files", 0) + 1));
        }
    }
    return merged;
}

static void print_problem(struct printer *printer, const char *lead, const json_t *sum, bool names_capture)
{
    const json_t *first = json_object_get(sum, "first");
    const char *file = json_text_at(first, "file");
    fprintf(printer->out, "%s%s: ", lead, escaped(printer, json_text_at(first, "meaning")));
    print_count(printer->out, json_integer_at(sum, "count", 0));
    const json_t *capture = json_object_get(sum, "capture");
    bool is_lone_file = *json_text_at(capture, "file");
    if (*file)
        fputs(" (", printer->out);
    if (*file && names_capture && !is_lone_file)
        fprintf(printer->out, "%s/", escaped(printer, json_text_at(capture, "path")));
    if (*file)
        fputs(escaped(printer, is_lone_file ? json_text_at(capture, "file") : file), printer->out);
    if (*file && json_integer_at(sum, "files", 1) > 1)
        fprintf(printer->out, " and %" PRId64 " more; --json lists them", json_integer_at(sum, "files", 1) - 1);
    fprintf(printer->out, "%s. %s\n", *file ? ")" : "", escaped(printer, json_text_at(first, "advice")));
}

static void print_problems(struct printer *printer, const json_t *captures, const char *list_name, const char *lead)
{
    json_t *merged = merged_by_code(captures, list_name), *sum;
    const char *code;
    json_object_foreach(merged, code, sum) print_problem(printer, lead, sum, json_array_size(captures) > 1);
    json_decref(merged);
}

static void print_kept(struct printer *printer, const json_t *kept)
{
    int64_t files = sum_of(kept, "files");
    if (!files)
        return;
    fprintf(printer->out, "npuanalyse: moved %" PRId64 " earlier file%s that this run does not remake to %s", files,
            files == 1 ? "" : "s", escaped(printer, json_text_at(json_array_get(kept, 0), "folder")));
    if (json_array_size(kept) == 2)
        fprintf(printer->out, " and %s", escaped(printer, json_text_at(json_array_get(kept, 1), "folder")));
    else if (json_array_size(kept) > 2)
        fprintf(printer->out, " and %zu more such folders; --json lists them", json_array_size(kept) - 1);
    fputc('\n', printer->out);
}

static void print_spared(struct printer *printer, const json_t *captures)
{
    const json_t *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(captures); i++)
        if (json_is_true(json_object_get(json_array_get(captures, i), "spared")) && !count++)
            first = json_array_get(captures, i);
    if (!count)
        return;
    fprintf(printer->out, "npuanalyse: earlier results hold more than the raw data gives, and stay; ours are in %s",
            escaped(printer, json_text_at(first, "output")));
    if (count > 1)
        fprintf(printer->out, ", and likewise for %zu more", count - 1);
    fputc('\n', printer->out);
}

void print_warnings(struct memory *memory, FILE *out, const json_t *summary)
{
    struct printer printer = {out, {.memory = memory}};
    const json_t *captures = json_object_get(summary, "captures");
    for (size_t i = 0; i < json_array_size(captures); i++)
        if (*json_text_at(json_array_get(captures, i), "error"))
            print_message(memory, out, json_text_at(json_array_get(captures, i), "error"));
    print_problems(&printer, captures, "problems", "npuanalyse: warning: ");
    print_spared(&printer, captures);
    print_kept(&printer, json_object_get(summary, "kept"));
    buffer_free(&printer.text);
}

static void print_reading(struct printer *printer, const json_t *capture)
{
    FILE *out = printer->out;
    const json_t *inputs = json_object_get(capture, "inputs");
    if (json_is_integer(json_object_get(capture, "rank")))
        fprintf(out, "rank %" PRId64 ", ", json_integer_at(capture, "rank", 0));
    if (*json_text_at(capture, "chip"))
        fprintf(out, "%s, ", escaped(printer, json_text_at(capture, "chip")));
    if (*json_text_at(capture, "level"))
        fprintf(out, "%s, ", escaped(printer, json_text_at(capture, "level")));
    print_count(out, sum_of(inputs, "records"));
    fprintf(out, " records in ");
    print_size(out, sum_of(inputs, "bytes"));
    fprintf(out, "%s%s\n", text_equal(json_text_at(capture, "status"), "partial") ? ", damaged" : "",
            json_is_true(json_object_get(capture, "reused")) ? " (outputs were up to date; --force redoes them)" : "");
}

static void print_readings(struct printer *printer, const json_t *captures)
{
    int64_t count = 0, reused = 0, damaged = 0, records = 0, bytes = 0;
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i);
        count += !text_equal(json_text_at(capture, "status"), "failed");
        damaged += text_equal(json_text_at(capture, "status"), "partial");
        reused += json_is_true(json_object_get(capture, "reused"));
        records += sum_of(json_object_get(capture, "inputs"), "records");
        bytes += sum_of(json_object_get(capture, "inputs"), "bytes");
    }
    fprintf(printer->out, "Read %" PRId64 " captures: ", count);
    print_count(printer->out, records);
    fprintf(printer->out, " records in ");
    print_size(printer->out, bytes);
    if (damaged)
        fprintf(printer->out, ", %" PRId64 " damaged", damaged);
    if (reused)
        fprintf(printer->out, " (the outputs of %" PRId64 " were up to date; --force redoes them)", reused);
    fputc('\n', printer->out);
}

void print_summary(struct memory *memory, FILE *out, const json_t *summary)
{
    struct printer printer = {out, {.memory = memory}};
    const json_t *captures = json_object_get(summary, "captures"), *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *capture = json_array_get(captures, i);
        if (!text_equal(json_text_at(capture, "status"), "failed") && !count++)
            first = capture;
    }
    if (!first)
        return;
    if (print_answers(memory, out, summary))
        fputc('\n', out);
    if (count > 1) {
        print_readings(&printer, captures);
    } else {
        fprintf(out,
                "Read %s: ", escaped(&printer, json_text_at(first, *json_text_at(first, "file") ? "file" : "path")));
        print_reading(&printer, first);
    }
    print_problems(&printer, captures, "notes", "Note: ");
    fprintf(out, "Outputs: %s", escaped(&printer, json_text_at(first, "output")));
    fputs(count > 1 ? ", and likewise for the others\n" : "\n", out);
    if (*json_text_at(summary, "report"))
        fprintf(out, "Report: %s\n", escaped(&printer, json_text_at(summary, "report")));
    buffer_free(&printer.text);
}
