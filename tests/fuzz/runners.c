#include "tests/fuzz/runners.h"

#include "analyse/base/toml.h"
#include "analyse/capture/archive.h"
#include "analyse/cli/commands.h"
#include "analyse/engine/analyse_capture.h"
#include "analyse/engine/resources.h"

#include <stdio.h>
#include <stdlib.h>

#define WORDS(...) (int)COUNT_OF(((char *[]){__VA_ARGS__})), ((char *[]){__VA_ARGS__})

static void ignore_progress(void *context, const char *stage, double seconds, double share)
{
    (void)context, (void)stage, (void)seconds, (void)share;
}

/* Without the scheduler, whose worker processes the fuzzer cannot see into. */
static void run_captures(struct memory *memory, char *folder, char *output)
{
    struct run_options options = {
        .folder = folder, .output_folder = output, .selection_text = "", .threads = 1, .scratch = scratch_folder()};
    struct capture_locations locations;
    struct error error;
    if (!find_captures(memory, folder, &locations, &(struct unclaimed_files){0}, &error))
        abort();
    for (size_t i = 0; i < locations.count; i++)
        analyse_capture(
            &options, &(struct assignment){.location = &locations.items[i], .threads = 1, .progress = ignore_progress},
            &error);
}

static struct buffer bytes_in(struct memory *memory, const char *folder)
{
    struct buffer bytes = {.memory = memory};
    FILE *file = fopen(path_join(memory, folder, ONE_FILE), "rb");
    if (!file)
        return bytes;
    while (!feof(file) && !ferror(file))
        bytes.length += fread(buffer_room(&bytes, KIB), 1, KIB, file);
    fclose(file);
    return bytes;
}

/* In a block without slack, so that the sanitizer sees a step beyond its end. */
static char *text_in(struct memory *memory, const char *folder)
{
    struct buffer bytes = bytes_in(memory, folder);
    return memory_printf(memory, "%s", buffer_text(&bytes));
}

static void run_perf_text(struct memory *memory, char *folder, char *output)
{
    char *input = path_join(memory, folder, ONE_FILE);
    /* That would be handed to perf, which is not ours to test. */
    if (!starts_with(text_in(memory, folder), "PERFILE"))
        run_flame(memory, WORDS("flame", input, "-o", path_join(memory, output, "a.svg"), "--all", "--addrs", "--tid"));
}

static void run_archive(struct memory *memory, char *folder, char *output)
{
    struct error error;
    const char *input = path_join(memory, folder, ONE_FILE);
    enum packing packing = packing_of(input);
    if (packing != PACKING_NONE)
        unpack_into(memory, input, packing, path_join(memory, output, "unpacked"), &(struct left_out){0}, &error);
}

static void run_toml(struct memory *memory, char *folder, char *output)
{
    (void)output;
    struct error error;
    json_decref(toml_read_table(memory, text_in(memory, folder), "perf", &error));
}

static void run_settings(struct memory *memory, char *folder, char *output)
{
    (void)output;
    struct buffer bytes = bytes_in(memory, folder);
    parse_collector_settings(buffer_text(&bytes), bytes.length);
}

static void run_hccn_text(struct memory *memory, char *folder, char *output)
{
    (void)output;
    parse_hccn_text(text_in(memory, folder));
}

const struct runner RUNNERS[] = {
    {"captures", run_captures},   {"perf_text", run_perf_text}, {"toml", run_toml}, {"settings", run_settings},
    {"hccn_text", run_hccn_text}, {"archive", run_archive},     {NULL, NULL}};
