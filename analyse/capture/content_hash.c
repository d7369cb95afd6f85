#include "analyse/base/content_hash.h"
#include "analyse/base/key_map.h"
#include "analyse/base/workers.h"
#include "analyse/capture/capture.h"

/* One that has changed since the capture was opened must not vouch for what was made of it. */
static uint64_t hash_of_input(const struct input *input)
{
    if (input->content_hash)
        return input->content_hash;
    uint64_t hash = content_of_file(input->path).content_hash;
    struct stat status;
    return stat(input->path, &status) == 0 && state_of_file(&status) == input->state ? hash : 0;
}

static void add_input(void *context, size_t number, struct buffer *unused)
{
    (void)unused;
    struct capture *capture = context;
    const struct input *input = &capture->inputs[number];
    __atomic_fetch_add(&capture->content_hash, hash_mix(input->key, hash_of_input(input)), __ATOMIC_RELAXED);
}

static bool add_inputs(void *context, size_t job, struct worker *worker)
{
    (void)job;
    struct capture *capture = context;
    return workers_loop(worker, capture->memory, &(struct chunk_loop){capture->input_count, add_input, NULL, capture});
}

uint64_t capture_content_hash(struct capture *capture, unsigned threads)
{
    if (!capture->content_hash) {
        capture->content_hash = capture->fingerprint;
        workers_run(capture->memory, threads, &(struct work_graph){1, &(struct work_set){{0}}, add_inputs, capture});
    }
    return capture->content_hash;
}
