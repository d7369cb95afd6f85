/*
 * Disk space set aside ahead of a growing file. ext4 then spends half the time on each write, because it need not
 * account for every block. It is only a hint: nothing fails if the space cannot be had.
 */
#ifndef BASE_RESERVATION_H
#define BASE_RESERVATION_H

#include "analyse/base/common.h"

/* Start with all zero. */
struct reservation {
    uint64_t end;
    bool is_refused;
};

/* Call it before the file grows to `size`. Small files get no reservation. */
void reserve_up_to(struct reservation *reservation, int file, uint64_t size);
/* Gives back what lies behind the end of the file. */
void release_reservation(struct reservation *reservation, int file);

#endif
