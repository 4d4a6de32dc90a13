// Stands in for NVIDIA's libcuda, under the real cuda-bindings. Its memory is the host's, and its one kernel
// is out[i] = 3 * x[i] - y[i] on i32. MOCK_GPU=fault or hang makes a launch do that. MOCK_SM is the
// compute capability, and MOCK_PTX the newest version of PTX that the driver takes, both without the dot.
#define _GNU_SOURCE
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SUCCESS, INVALID_VALUE, INVALID_CONTEXT = 201, NO_BINARY_FOR_GPU = 209, INVALID_PTX = 218,
    UNSUPPORTED_PTX_VERSION = 222, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700
};
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR };
struct module { const char *image; size_t size; };
static void *context;

static int in_mode(const char *mode) { return getenv("MOCK_GPU") && !strcmp(getenv("MOCK_GPU"), mode); }
static int setting(const char *name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }
static int capability(void) { return setting("MOCK_SM", 80); }
static int succeed(void) { return SUCCESS; }
static int driver_version(int *version) { return *version = 13000, SUCCESS; }
static int device(int *number, int ordinal) { return *number = ordinal, SUCCESS; }
static int device_name(char *name, int size) { return strncpy(name, "Mock GPU", size), SUCCESS; }
static int retain(void **primary) { return *primary = &context, SUCCESS; }
static int set_current(void *given) { return context = given, SUCCESS; }
static int allocate(void **pointer, size_t size) { return *pointer = malloc(size), size ? SUCCESS : INVALID_VALUE; }
static int release(void *pointer) { return free(pointer), SUCCESS; }
static int copy(void *to, const void *from, size_t size) { return memcpy(to, from, size), SUCCESS; }

static int attribute(int *value, int which) {
    *value = which == CAPABILITY_MAJOR ? capability() / 10 : capability() % 10;
    return which == CAPABILITY_MAJOR || which == CAPABILITY_MINOR ? SUCCESS : INVALID_VALUE;
}

static int refusal_of_cubin(const Elf64_Ehdr *header) {
    int built_for = header->e_flags >> 8 & 0xff;
    return built_for / 10 == capability() / 10 && built_for <= capability() ? SUCCESS : NO_BINARY_FOR_GPU;
}

static int refusal_of_ptx(const char *text) {
    const char *version = strstr(text, ".version "), *target = strstr(text, ".target sm_");
    int major, minor;
    if (!version || !target || sscanf(version, ".version %d.%d", &major, &minor) != 2) return INVALID_PTX;
    // 9.0 is that of CUDA 13.0.
    if (10 * major + minor > setting("MOCK_PTX", 90)) return UNSUPPORTED_PTX_VERSION;
    if (atoi(target + strlen(".target sm_")) > capability()) return INVALID_PTX;
    return strstr(text, ".address_size 64") ? SUCCESS : INVALID_PTX;
}

static int load(struct module **module, const char *image) {
    if (!context) return INVALID_CONTEXT;
    const Elf64_Ehdr *cubin = strncmp(image, ELFMAG, SELFMAG) ? NULL : (const void *)image;
    size_t size = cubin ? cubin->e_shoff : strlen(image);
    *module = malloc(sizeof **module);
    **module = (struct module){memcpy(malloc(size), image, size), size};
    return cubin ? refusal_of_cubin(cubin) : refusal_of_ptx(image);
}

static int function(char **entry, struct module *module, const char *name) {
    return (*entry = memmem(module->image, module->size, name, strlen(name))) ? SUCCESS : NOT_FOUND;
}

static int launch(void *entry, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
                  unsigned threads_y, unsigned threads_z, unsigned shared, void *stream, void **arguments) {
    if (!entry || threads > 1024 || blocks_y * blocks_z * threads_y * threads_z != 1) return INVALID_VALUE;
    unsigned *x = *(unsigned **)arguments[0], *y = *(unsigned **)arguments[1], *out = *(unsigned **)arguments[2];
    for (unsigned i = 0; i < blocks * threads && i < *(unsigned *)arguments[3]; i++) out[i] = 3 * x[i] - y[i];
    return SUCCESS;
}

static int synchronize(void) {
    if (in_mode("hang")) sleep(600);
    return in_mode("fault") ? ILLEGAL_ADDRESS : SUCCESS;
}

static const struct { const char *name; void *address; } FUNCTIONS[] = {
    {"cuInit", succeed}, {"cuDriverGetVersion", driver_version}, {"cuDeviceGet", device},
    {"cuDeviceGetAttribute", attribute},
    {"cuDeviceGetName", device_name}, {"cuDevicePrimaryCtxRetain", retain}, {"cuCtxSetCurrent", set_current},
    {"cuModuleLoadData", load}, {"cuModuleGetFunction", function}, {"cuMemAlloc", allocate},
    {"cuMemFree", release}, {"cuMemcpyHtoD", copy}, {"cuMemcpyDtoH", copy}, {"cuLaunchKernel", launch},
    {"cuCtxSynchronize", synchronize},
};

int cuGetProcAddress_v2(const char *name, void **address) {
    *address = NULL;
    for (size_t k = 0; k < sizeof FUNCTIONS / sizeof *FUNCTIONS; k++)
        if (!strcmp(name, FUNCTIONS[k].name)) *address = FUNCTIONS[k].address;
    return SUCCESS;
}
