/* kernel_details.csv or op_summary, with its PMU columns, and task_time.csv. */
#ifndef INPUT_VENDOR_TEXT_KERNEL_TABLE_H
#define INPUT_VENDOR_TEXT_KERNEL_TABLE_H

#include "analyse/capture/decoder.h"

/* Adds the rows of task_time.csv to the table text_task. */
void read_task_table(const struct capture *capture, struct profile *profile);

#endif
