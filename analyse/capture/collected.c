#include "analyse/capture/collected.h"

bool is_collected_capture(struct memory *memory, const struct listing *listing, struct site *site)
{
    (void)memory, (void)listing, (void)site;
    return false;
}

bool open_collected(struct capture *capture, const struct listing *listing, struct error *error)
{
    (void)capture, (void)listing, (void)error;
    return true;
}
