/*
 * libdcmi.so with cards 2 and 5 of one chip each, whose physical ids are 4 and 6. Device N uses 1000 + N of 65536 MB.
 * Faults: dcmi_abort (at load), dcmi_container, dcmi_ddr, dcmi_950, dcmi_hang, dcmi_crash, dcmi_unreadable.
 */
#include <stdint.h>

#include "tests/fakes/fake_log.h"

#define UNSUPPORTED (-8255)

int dcmi_init(void);
int dcmi_get_card_list(int *count, int *ids, int capacity);
int dcmi_get_device_id_in_card(int card, int *count, int *mcu, int *cpu);
int dcmi_get_device_logic_id(int *logical, int card, int chip);
int dcmi_get_device_phyid_from_logicid(unsigned logical, unsigned *physical);
int dcmi_get_device_hbm_info(int card, int chip, void *info);
int dcmi_get_device_memory_info_v3(int card, int chip, void *info);
int dcmiv2_init(void);
int dcmiv2_get_device_list(int *ids, int *count, int capacity);
int dcmiv2_get_device_hbm_info(int id, void *info);

static bool initialised;

__attribute__((constructor)) static void load(void)
{
    if (fake_fault("dcmi_abort"))
        abort();
}

static int check(bool valid)
{
    if (!initialised || !valid)
        fake_log("VIOLATION: a DCMI call before dcmi_init, or with an id that was not listed");
    return 0;
}

int dcmi_init(void)
{
    if (initialised)
        fake_log("VIOLATION: dcmi_init twice");
    initialised = !fake_fault("dcmi_container") && !fake_fault("dcmi_950");
    return initialised ? 0 : fake_fault("dcmi_950") ? UNSUPPORTED : -8013;
}

int dcmi_get_card_list(int *count, int *ids, int capacity)
{
    *count = 2;
    ids[0] = 2;
    ids[1] = 5;
    return check(capacity >= 2 && capacity <= 64);
}

int dcmi_get_device_id_in_card(int card, int *count, int *mcu, int *cpu)
{
    *count = 1;
    *mcu = *cpu = -1;
    return check(card == 2 || card == 5);
}

int dcmi_get_device_logic_id(int *logical, int card, int chip)
{
    *logical = card == 5;
    return check(chip == 0);
}

int dcmi_get_device_phyid_from_logicid(unsigned logical, unsigned *physical)
{
    *physical = 4 + 2 * logical;
    return check(logical < 2);
}

static int fill_hbm(int physical, void *info)
{
    if (fake_fault("dcmi_hang"))
        fake_hang();
    if (fake_fault("dcmi_crash"))
        abort();
    const uint64_t words[4] = {65536, 1600, 1000 + (uint64_t)physical, UINT64_C(37) << 32 | 45};
    memcpy(info, words, sizeof(words));
    return fake_fault("dcmi_ddr") || fake_fault("dcmi_unreadable") ? UNSUPPORTED : 0;
}

int dcmi_get_device_hbm_info(int card, int chip, void *info)
{
    return check((card == 2 || card == 5) && chip == 0) + fill_hbm(card == 2 ? 4 : 6, info);
}

int dcmi_get_device_memory_info_v3(int card, int chip, void *info)
{
    const uint64_t words[14] = {24000, 20000};
    memcpy(info, words, sizeof(words));
    return fake_fault("dcmi_ddr") ? check((card == 2 || card == 5) && chip == 0) : UNSUPPORTED;
}

int dcmiv2_init(void)
{
    initialised = fake_fault("dcmi_950");
    return initialised ? 0 : UNSUPPORTED;
}

int dcmiv2_get_device_list(int *ids, int *count, int capacity)
{
    *count = 1;
    ids[0] = 7;
    return check(capacity >= 1);
}

int dcmiv2_get_device_hbm_info(int id, void *info)
{
    return check(id == 7) + fill_hbm(id, info);
}
