#include "analyse/engine/refusal.h"

#include "analyse/capture/archive.h"

#include <fnmatch.h>

#define NAMES_SHOWN 4
#define LETTERS_QUOTED 60

/* Files that people take for captures, by their name or else their first bytes. */
static const struct near_miss {
    const char *name, *start, *what;
} NEAR_MISSES[] = {
    {"cluster_@(analysis.db|step_trace_time.csv|communication*.json)", NULL,
     "a result of cluster analysis, which has no kernels, operators or times of day. Ask for the ranks' own folders, "
     "which lay beside cluster_analysis_output"},
    {"*.db-@(wal|shm|journal)", NULL, "a database's log. Name the database, with this file beside it"},
    {"?(communication_analyzer|analysis).db", NULL,
     "the vendor's summary of communication. Ask for the profiler's database or the tables that lay with it"},
    {"*.slice_+([0-9])", NULL, "one of CANN's raw files. Name the whole PROF_* folder, with host/ and device_*/"},
    {"@(torch|mindspore).op_@(range|mark)", NULL, "one of the raw files. Name the folder around FRAMEWORK/"},
    {NULL, "PERFILE2", "a recording of perf, which `npuanalyse flame` draws"},
    {NULL, "version https://git-lfs", "only a pointer of Git LFS. Fetch the file with `git lfs pull`"},
    {NULL, "SQLite format 3", "an SQLite database that is damaged, or lacks the profiler's tables"},
    {"*.xls?([xm])", NULL, "a spreadsheet. Save it as CSV"},
    {NULL, "PK\5\6", "an empty zip"},
    {NULL, "Rar!", "a RAR archive. Unpack it, and name the folder"},
    {NULL, "7z\xBC\xAF", "a 7z archive. Unpack it, and name the folder"},
    {NULL, "\x28\xB5\x2F\xFD", "compressed with zstd. Unpack it, and name what comes out"},
    {"@(kernel_details|op_summary)*.csv", NULL,
     "no readable kernel table. It must be text without NUL bytes, with the columns Name, Duration and Accelerator "
     "Core (in op_summary: Op Name, Task Duration and Task Type)"},
    {"@(trace_view|msprof_)*.json", NULL,
     "no readable trace. It must be JSON from its first character, and hold the profiler's events"},
};

/* NULL for a file of no known kind. */
static const char *kind_of_file(const struct file_head *head, bool is_inside)
{
    enum packing packing = is_inside ? packing_of(head->path) : PACKING_NONE;
    /* Text is read through gzip wherever it lies. */
    if (packing == PACKING_ARCHIVE ||
        (packing == PACKING_ONE_FILE && memchr(head->text.at, 0, span_length(head->text))))
        return "packed, and opened only where you name it. Name it, or unpack it";
    for (const struct near_miss *miss = NEAR_MISSES; miss < NEAR_MISSES + COUNT_OF(NEAR_MISSES); miss++)
        if (miss->name ? fnmatch(miss->name, path_name(head->path), FNM_EXTMATCH) == 0
                       : span_starts_with(head->text, miss->start))
            return miss->what;
    return NULL;
}

static const char *describe_file(struct memory *memory, const char *path)
{
    struct file_head head;
    read_file_head(memory, path, &head);
    const char *kind = kind_of_file(&head, false);
    struct text_span text = span_trimmed(head.text);
    if (kind || !span_length(text))
        return memory_printf(memory, "it is %s", kind ? kind : "empty");
    if (memchr(text.at, '\0', span_length(text)))
        return "it is a binary file of no known kind";
    size_t length = 0;
    while (length < MIN(span_length(text), LETTERS_QUOTED) && !strchr("\r\n", text.at[length]))
        length++;
    return memory_printf(memory, "it is text that begins with \"%.*s\"", (int)length, text.at);
}

static const char *below(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return path + length + strspn(path + length, "/");
}

static const char *describe_folder(struct memory *memory, const char *folder, const struct unclaimed_files *unclaimed)
{
    if (!unclaimed->count)
        return "it holds no files";
    const char *text = "it holds";
    size_t shown = MIN(unclaimed->count, NAMES_SHOWN);
    for (size_t i = 0; i < shown; i++)
        text = memory_printf(memory, "%s%s %s", text,
                             !i                          ? ""
                             : i + 1 == unclaimed->count ? " and"
                                                         : ",",
                             path_name(unclaimed->paths[i]));
    if (unclaimed->count > shown)
        text = memory_printf(memory, "%s and %zu more", text, unclaimed->count - shown);
    for (size_t i = 0; i < MIN(unclaimed->count, COUNT_OF(unclaimed->paths)); i++) {
        struct file_head head;
        read_file_head(memory, unclaimed->paths[i], &head);
        const char *kind = kind_of_file(&head, true);
        if (kind)
            return memory_printf(memory, "%s. %s is %s", text, below(folder, head.path), kind);
    }
    return text;
}

bool refuse_input(struct memory *memory, const char *path, const char *searched,
                  const struct unclaimed_files *unclaimed, struct error *error)
{
    const char *formats = "";
    for (size_t i = 0; i < INPUT_FORMAT_COUNT; i++)
        formats = memory_printf(memory, "%s%s; ", formats, INPUT_FORMATS[i].description);
    return error_set(
        error, "no capture found in %s: %s. What can be read: %sor a folder, zip or tar that holds any", path,
        is_folder(searched) ? describe_folder(memory, searched, unclaimed) : describe_file(memory, searched), formats);
}
