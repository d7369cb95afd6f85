#include "collect/supervisor/hccn_csv.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "collect/common/clock.h"
#include "collect/common/message.h"

static size_t column_of(const struct hccn_row *row, const char *name)
{
    size_t column = 0;
    while (column < row->count && strcmp(row->counters[column].name, name) != 0)
        column++;
    return column;
}

void hccn_row_add(struct hccn_row *row, const struct counter *counters, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t column = column_of(row, counters[i].name);
        if (column < row->count)
            row->counters[column].value += counters[i].value;
        else if (row->count < HCCN_MAX_COUNTERS)
            row->counters[row->count++] = counters[i];
    }
}

void hccn_csv_init(struct hccn_csv *csv, const char *folder, int device, bool whole_seconds)
{
    char name[32];
    format_text(name, sizeof(name), "npu_%d_details.csv", device);
    *csv = (struct hccn_csv){.device = device, .whole_seconds = whole_seconds};
    stream_init(&csv->file, folder, name);
}

static bool print_row(FILE *text, struct hccn_csv *csv, int64_t time_ns, const struct hccn_row *row)
{
    if (csv->file.size == 0) {
        csv->columns = *row;
        fputs("timestamp,npu_index", text);
        for (size_t i = 0; i < row->count; i++)
            fprintf(text, ",%s", row->counters[i].name);
        fputc('\n', text);
    }
    fprintf(text, "%" PRId64, time_ns / SECOND_NS);
    if (!csv->whole_seconds)
        fprintf(text, ".%06" PRId64, time_ns % SECOND_NS / 1000);
    fprintf(text, ",%d", csv->device);
    for (size_t i = 0; i < csv->columns.count; i++) {
        size_t column = column_of(row, csv->columns.counters[i].name);
        if (column == row->count)
            return false;
        fprintf(text, ",%" PRIu64, row->counters[column].value);
    }
    return fputc('\n', text) != EOF;
}

void hccn_csv_write(struct hccn_csv *csv, int64_t time_ns, const struct hccn_row *row)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&bytes, &size);
    if (!text)
        return;
    bool whole = print_row(text, csv, time_ns, row);
    if (fclose(text) == 0 && whole)
        stream_append_raw(&csv->file, bytes, size);
    free(bytes);
}
