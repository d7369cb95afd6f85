#include "analyse/input/vendor_text/join.h"

#include "analyse/input/vendor_text/files.h"

void decode_text_work(const struct capture *capture, struct profile *profile)
{
    join_text_tasks(profile);
    join_text_collectives(profile);
    join_text_steps(profile, text_files(capture, TEXT_TRACE)->slice_count > 0);
    join_text_links(profile);
}
