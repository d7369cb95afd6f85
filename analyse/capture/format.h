/*
 * What an input format is to the search for captures, which knows none of them. schemas/inputs.def lists them.
 *
 * The search shows each folder to every format, which may claim any number of captures in it. Only the claims of the
 * most confident format count. What any format took, even one that lost, is not looked at again, so that a database and
 * the text that was exported with it are one capture. The other subfolders are then searched, and each other file is
 * offered to the formats on its own, as a file on the command line is.
 *
 * For example, run/ holds FRAMEWORK/, a PROF folder and ASCEND_PROFILER_OUTPUT/. While FRAMEWORK has files, it is raw
 * data. Once the raw files are deleted it is only an empty shell, and the database wins; without that, the text does.
 */
#ifndef CAPTURE_FORMAT_H
#define CAPTURE_FORMAT_H

#include "analyse/base/files.h"
#include "analyse/base/text_stream.h"

/* Takes our outputs where the usual place holds results that must stay. */
#define OWN_OUTPUT_FOLDER "npuanalyse_output"
/* Takes the files that a run had to replace, and could not remake. */
#define KEPT_FOLDER "npuanalyse_kept"
/* Takes outputs until they are whole. */
#define STAGING_FOLDER ".npuanalyse-staging"
#define MANIFEST_FILE "npuanalyse_manifest.json"

enum confidence {
    CONFIDENCE_NONE,
    CONFIDENCE_SHELL,          /* the folders of a raw capture, without its data */
    CONFIDENCE_TEXT,           /* exported from a database */
    CONFIDENCE_DATABASE,       /* parsed from raw data */
    CONFIDENCE_DEVICE_RAW,     /* raw data without the framework's side */
    CONFIDENCE_WHOLE_DATABASE, /* the only record of that side */
    CONFIDENCE_RAW,
    CONFIDENCE_COMPOSITE, /* raw data, of which other formats know only a part */
};

struct capture;
struct input_format;

/* The search's budget owns all that it points to. */
struct capture_location {
    const struct input_format *format; /* NULL for a folder that could not be searched; opening it fails */
    const char *path;                  /* the capture's folder; for a file on its own, one beside it for its outputs */
    const char *relative;              /* the same below the searched folder; "" if it is that folder */
    int64_t rank;                      /* as its file names or heads say; -1 if they do not */
    const char **files;                /* of a capture that is one or some files, and not a whole folder */
    size_t file_count;
    bool is_lone_file; /* it was recognised as a file on its own, and `path` need not exist */
    /* The folder below `path` that takes our outputs, where the usual place holds more than we can make; else NULL. */
    const char *own_outputs;
    /* Other captures of the search, whose files may say more of this one. */
    const struct capture_location *companions;
    size_t companion_count;
};

struct capture_locations {
    struct capture_location *items;
    size_t count, capacity;
};

/* A folder as the formats are shown it. */
struct folder_survey {
    struct memory *memory;
    const char *path, *relative;
    struct listing listing;
    bool *is_taken;      /* for each name: a format sets it for what belongs to its captures */
    bool is_taken_whole; /* the same for all names */

    const struct input_format *asked; /* the one being asked */
    enum confidence confidence;       /* of the best claims so far */
    struct capture_locations claims;  /* those claims */
};

/* A location for the folder itself, without a rank or files. */
struct capture_location survey_location(const struct folder_survey *folder);
void location_add_file(struct memory *memory, struct capture_location *location, const char *path);
/*
 * Claims a capture. Of a format that reads results, one without `own_outputs` gets OWN_OUTPUT_FOLDER; several in one
 * folder need one each, below that.
 */
void survey_claim(struct folder_survey *folder, enum confidence confidence, struct capture_location location);
void locations_add(struct memory *memory, struct capture_locations *locations, struct capture_location location);

struct file_head {
    const char *path;
    struct text_span text; /* its first bytes, unzipped and not UTF-16; empty unless it is a readable, regular file */
    char bytes[4096];
};

void read_file_head(struct memory *memory, const char *path, struct file_head *head);

struct input_format {
    const char *name;
    const char *description; /* for --help, and the message that nothing was found */
    /* Either of these may be NULL. The second may set the rank; the search adds the paths and the file. */
    void (*recognise_folder)(struct folder_survey *folder);
    enum confidence (*recognise_file)(struct memory *memory, const struct file_head *head,
                                      struct capture_location *location);
    /* Sets the traits and facts, and adds the streams. */
    bool (*open)(struct capture *capture, struct error *error);
    /* Optional: whether its folders are named so. One that cannot be reached is then reported. */
    bool (*is_usual_name)(const char *name);
    /* Optional: sees all that the search found, and removes what only repeats another capture. */
    void (*drop_copies)(struct memory *memory, struct capture_locations *locations);
    /* Optional: adds to another capture, once that is open, what one of this format says of it. */
    void (*accompany)(struct capture *capture, const struct capture_location *companion);

    bool has_msprof_layout; /* its outputs are named and placed as msprof's are, and not as torch_npu's */
    bool reads_results;     /* its files lie where outputs usually go, so ours always go to `own_outputs` */
    const char *outputs;    /* the keys of those that can be made of it; NULL for all */
};

extern const struct input_format INPUT_FORMATS[];
extern const size_t INPUT_FORMAT_COUNT;

/* `path`, or the folder that a lone file lies in. */
const char *folder_of_files(struct memory *memory, const struct capture_location *location);

static inline bool has_msprof_layout(const struct capture_location *location)
{
    return location->format && location->format->has_msprof_layout;
}

static inline bool reads_results(const struct capture_location *location)
{
    return location->format && location->format->reads_results;
}

#endif
