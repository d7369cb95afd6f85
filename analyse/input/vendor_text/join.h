/* The stages that make the model's device work of what several text files say of it. They run in this order. */
#ifndef INPUT_VENDOR_TEXT_JOIN_H
#define INPUT_VENDOR_TEXT_JOIN_H

#include "analyse/model/passes.h"

/* Two files may differ by this many ns in one time: until 2024 they held µs in doubles, or whole µs. */
#define TIME_TOLERANCE 1000

/* Fills task, kernel, copy and task_metrics. */
void join_text_tasks(struct profile *profile);
/* Fills collective, collective_task and collective_lane. */
void join_text_collectives(struct profile *profile);
/* Fills device_step, stated_step, stated_kernel and input_gap. */
void join_text_steps(struct profile *profile, bool has_trace);
/* Fills stated_member, stated_link and stated_traffic, and adds to input_gap. */
void join_text_links(struct profile *profile);

bool is_communication_core(const char *core);
/* Whether a row of the kernel table stands for a whole collective, and not for a task. */
bool lists_collective(const struct profile *profile, row_id row);

#endif
