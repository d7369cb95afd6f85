#include "collect/supervisor/imc_mmio.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/common/files.h"

#define INTEL 0x8086
#define BASE_ADDRESS_OFFSET 0x48
#define WINDOW_SIZE 0x6000

/* Host bridges from Sandy Bridge to Rocket Lake. */
static const uint16_t client_bridges[] = {
    0x0100, 0x0104, 0x0150, 0x0154, 0x0c00, 0x0c04, 0x0a04, 0x1604, 0x1900, 0x1904, 0x190c, 0x190f, 0x1910, 0x1918,
    0x191f, 0x5904, 0x590c, 0x590d, 0x590f, 0x5910, 0x5914, 0x5918, 0x591f, 0x3e0f, 0x3e10, 0x3e18, 0x3e1f, 0x3e30,
    0x3e31, 0x3e32, 0x3e33, 0x3e34, 0x3e35, 0x3ec2, 0x3ec4, 0x3ec6, 0x3eca, 0x3ecc, 0x3ed0, 0x9b33, 0x9b43, 0x9b44,
    0x9b51, 0x9b53, 0x9b54, 0x9b61, 0x9b63, 0x9b64, 0x9b71, 0x9b73, 0x8a02, 0x8a12, 0x4c43, 0x4c53};

static bool find_base_address(const char *sysroot, uint64_t *address, struct failure *failure)
{
    char path[PATH_MAX];
    char config[BASE_ADDRESS_OFFSET + sizeof(*address) + 1];
    format_text(path, sizeof(path), "%s/proc/bus/pci/00/00.0", sysroot);
    ssize_t size = read_small_file(path, config, sizeof(config));
    uint16_t ids[2];
    if (size < (ssize_t)sizeof(ids))
        return FAIL(failure, "cannot read %s: %s", path, size < 0 ? strerror(errno) : "it is too short");
    memcpy(ids, config, sizeof(ids));
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(client_bridges); i++)
        known |= ids[0] == INTEL && ids[1] == client_bridges[i];
    if (!known)
        return FAIL(failure, "the host bridge %04x:%04x is not an Intel client chip with these registers", ids[0],
                    ids[1]);
    if (size < (ssize_t)sizeof(config) - 1)
        return FAIL(failure, "only root can read the registers' address from %s", path);
    memcpy(address, config + BASE_ADDRESS_OFFSET, sizeof(*address));
    *address &= ~UINT64_C(0xFFF);
    return *address || FAIL(failure, "%s gives no address for the registers", path);
}

const volatile uint32_t *imc_mmio_map(const char *sysroot, struct failure *failure)
{
    uint64_t address = 0;
    if (!find_base_address(sysroot, &address, failure))
        return NULL;
    char path[PATH_MAX];
    format_text(path, sizeof(path), "%s/dev/mem", sysroot);
    int fd = open(path, O_RDONLY | O_SYNC | O_CLOEXEC);
    size_t into_page = address % (uint64_t)sysconf(_SC_PAGESIZE);
    char *window = fd < 0
                       ? MAP_FAILED
                       : mmap(NULL, into_page + WINDOW_SIZE, PROT_READ, MAP_SHARED, fd, (off_t)(address - into_page));
    if (window == MAP_FAILED)
        failure_set(failure, "cannot map %s: %s (it needs root, and no kernel lockdown)", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return window == MAP_FAILED ? NULL : (const volatile uint32_t *)(window + into_page);
}

uint32_t imc_mmio_read(const volatile uint32_t *registers, enum capture_imc_role role)
{
    static const unsigned offsets[CAPTURE_IMC_ROLE_COUNT] = {[CAPTURE_IMC_GT] = 0x5040,
                                                             [CAPTURE_IMC_IA] = 0x5044,
                                                             [CAPTURE_IMC_IO] = 0x5048,
                                                             [CAPTURE_IMC_READ] = 0x5050,
                                                             [CAPTURE_IMC_WRITE] = 0x5054};
    return registers[offsets[role] / sizeof(*registers)];
}
