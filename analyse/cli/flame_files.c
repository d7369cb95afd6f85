#include "analyse/cli/flame_files.h"

#include "analyse/base/files.h"
#include "analyse/cli/destination.h"
#include "analyse/cli/flame_input.h"
#include "schemas/capture_format.h"

#include <unistd.h>

#define DEFAULT_CONFIG "config.toml"

static bool find_file(const char *path, int standard_file, struct stat *status)
{
    return path && (text_equal(path, "-") ? fstat(standard_file, status) : stat(path, status)) == 0 &&
           S_ISREG(status->st_mode);
}

static bool overwrites(const char *output, const char *input)
{
    struct stat written, kept;
    return find_file(output, STDOUT_FILENO, &written) && find_file(input, STDIN_FILENO, &kept) &&
           written.st_dev == kept.st_dev && written.st_ino == kept.st_ino;
}

/* Neither need exist yet. */
static bool are_one_output(struct memory *memory, const char *one, const char *other)
{
    struct stat folders[2];
    const char *paths[] = {destination_folder(memory, one), destination_folder(memory, other)};
    if (text_equal(one, "/dev/null") || !text_equal(path_name(one), path_name(other)))
        return false;
    return text_equal(paths[0], paths[1]) ||
           (stat(paths[0], &folders[0]) == 0 && stat(paths[1], &folders[1]) == 0 &&
            folders[0].st_dev == folders[1].st_dev && folders[0].st_ino == folders[1].st_ino);
}

bool choose_flame_files(struct memory *memory, struct flame_files *files, struct error *error)
{
    const char *named = files->input;
    files->input = text_equal(named, "-") ? named : find_flame_input(memory, named, error);
    if (!files->input)
        return false;
    const char *recording = files->input == named
                                ? NULL
                                : path_join(memory, destination_folder(memory, files->input), CAPTURE_PERF_DATA_FILE);
    if (!files->config && access(DEFAULT_CONFIG, F_OK) == 0)
        files->config = DEFAULT_CONFIG;
    if (files->svg && !is_standard_output(files->svg) && !starts_with(files->svg, "/dev/fd/") &&
        !text_equal(files->svg, "/dev/null"))
        files->call_stacks = path_join(memory, destination_folder(memory, files->svg), "call_stacks.txt");
    files->svg = files->svg ? files->svg : "flamegraph.svg";

    const char *inputs[] = {named, files->input, recording, files->config};
    const char *outputs[] = {files->svg, files->folded, files->call_stacks};
    for (size_t out = 0; out < COUNT_OF(outputs); out++) {
        for (size_t in = 0; in < COUNT_OF(inputs); in++)
            if (overwrites(outputs[out], inputs[in]))
                return error_set(error, "cannot write %s: it is the input", outputs[out]);
        for (size_t earlier = 0; outputs[out] && earlier < out; earlier++)
            if (outputs[earlier] && are_one_output(memory, outputs[earlier], outputs[out]))
                return error_set(error, "cannot write %s: two outputs have that name", outputs[out]);
    }
    return true;
}
