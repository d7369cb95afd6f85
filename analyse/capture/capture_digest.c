#include "analyse/base/digest.h"
#include "analyse/base/key_map.h"
#include "analyse/base/workers.h"
#include "analyse/capture/capture.h"

static void add_input(void *context, size_t number, struct buffer *unused)
{
    (void)unused;
    struct capture *capture = context;
    const struct input *input = &capture->inputs[number];
    __atomic_fetch_add(&capture->digest, hash_mix(input->key, content_of_file(input->path).digest), __ATOMIC_RELAXED);
}

static bool add_inputs(void *context, size_t job, struct worker *worker)
{
    (void)job;
    struct capture *capture = context;
    return workers_loop(worker, capture->memory, &(struct chunk_loop){capture->input_count, add_input, NULL, capture});
}

uint64_t capture_digest(struct capture *capture, unsigned threads)
{
    if (!capture->digest) {
        capture->digest = capture->fingerprint;
        workers_run(capture->memory, threads, &(struct job_graph){1, &(struct job_set){{0}}, add_inputs, capture});
    }
    return capture->digest;
}
