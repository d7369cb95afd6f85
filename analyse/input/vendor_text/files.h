/* Tells the vendor's text files by their content, and gives each decoder those of its kind. */
#ifndef INPUT_VENDOR_TEXT_FILES_H
#define INPUT_VENDOR_TEXT_FILES_H

#include "analyse/capture/decoder.h"
#include "analyse/input/vendor_text/sheet.h"

/* In 2001. The clocks that count from a boot never get there. */
#define EARLIEST_WALL_CLOCK_NS ((int64_t)1e18)

struct text_identity {
    enum text_kind kind;
    int64_t first_time; /* of its first row or event; 0 if it tells none */
    bool is_empty;      /* it is a table without rows */
    bool has_framework; /* it is a trace with operators, or a table with steps */
};

/* Reads only the file's beginning. */
struct text_identity identify_text(struct memory *memory, const char *path);

/* The name of the capture's stream that holds the files of a kind. */
const char *stream_of_kind(enum text_kind kind);
/* Its files; a stream without slices if the capture has none. */
const struct raw_stream *text_files(const struct capture *capture, enum text_kind kind);
/* Of the device_N folder that a file lies in. */
uint32_t device_in_path(const char *path, uint32_t otherwise);
/* What a file that names no device is of: that of its folder, or else the capture's first. */
uint32_t device_of_file(const struct capture *capture, const char *path);

/* What the handlers of a table's rows work with. The owner calls table_reader_free. */
struct table_reader {
    const struct capture *capture;
    struct profile *profile;
    struct string_cache strings;
    uint32_t device; /* of the current file */
    void *context;
};

struct table_reader table_reader_for(const struct capture *capture, struct profile *profile, void *context);
void table_reader_free(struct table_reader *reader);
/* Gives the handler every row of the files of a kind, with the reader as its context, and counts what is amiss. */
void read_tables(struct table_reader *reader, enum text_kind kind, row_handler *handler);

/* NO_STRING for an empty cell. */
static inline string_id cell_string(struct table_reader *reader, const struct sheet *sheet, enum text_field field)
{
    struct text_span text = sheet_text(sheet, field);
    return text.at == text.end ? NO_STRING : cache_span(&reader->strings, text);
}

/* A step's number without the decimals that a spreadsheet may have added, or else its text. */
string_id cell_label(struct table_reader *reader, const struct sheet *sheet, enum text_field field);

/* The rank that a row of the cluster's table is of; negative in the rows of a pipeline's stages. */
int64_t cluster_rank_of_row(const struct sheet *sheet);

#endif
