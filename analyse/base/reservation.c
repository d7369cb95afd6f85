#include "analyse/base/reservation.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define EXT4_MAGIC 0xEF53
#define SMALL_FILE (2 * MIB)
#define LONGEST_LEAD (32 * MIB)

void reserve_up_to(struct reservation *reservation, int file, uint64_t size)
{
    if (size <= MAX(reservation->end, SMALL_FILE) || reservation->is_refused)
        return;
    /* Other file systems gain nothing, and some stop compressing. */
    struct statfs system;
    reservation->is_refused = !reservation->end && (fstatfs(file, &system) != 0 || system.f_type != EXT4_MAGIC);
    if (reservation->is_refused)
        return;
    uint64_t start = reservation->end;
    reservation->end = size + MIN(size / 2, LONGEST_LEAD);
    reservation->is_refused =
        fallocate(file, FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)(reservation->end - start)) != 0;
}

void release_reservation(struct reservation *reservation, int file)
{
    struct stat status;
    if (reservation->end && fstat(file, &status) == 0 && ftruncate(file, status.st_size) == 0)
        reservation->end = 0;
}
