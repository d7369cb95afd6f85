/* Reads a GPU's events of a PyTorch trace into the tables gpu_activity and collective_note. */
#ifndef INPUT_KINETO_GPU_EVENTS_H
#define INPUT_KINETO_GPU_EVENTS_H

#include "analyse/input/kineto/categories.h"
#include "analyse/model/profile.h"

/* The owner calls gpu_reader_finish. */
struct gpu_reader {
    struct profile *profile;
    struct string_cache strings;
    struct buffer text;
    struct key_map arrows; /* the id of each end, by its place */
};

struct gpu_reader gpu_reader_for(struct profile *profile);
/* Takes a call or a GPU's work. False if it makes no sense. */
bool read_gpu_activity(struct gpu_reader *reader, const struct json_event *event, enum trace_category category,
                       int64_t start, int64_t end);
void read_launch_arrow(struct gpu_reader *reader, const struct json_event *event, int64_t time);
/* Takes an operator or a kernel. Returns its row in collective_note, or NO_ROW if it says nothing of a collective. */
row_id read_collective_note(struct gpu_reader *reader, const struct json_event *event, int64_t start);
/* Gives what has no correlation that of its arrow. */
void gpu_reader_finish(struct gpu_reader *reader);

#endif
