/* The device code that a program registers before main(), and the host addresses that name its kernels and variables.
 * Registering only takes notes. A fatbin goes to the driver when one of its symbols is first used, as a library, which
 * follows the program into every context and outlives a reset. For an -rdc program it is nvcc's wrapper that goes, so
 * that the CPU driver finds the units from before the device link, and links their PTX. */
#include "base/alloc.h"
#include "base/map.h"
#include "cudart/cudart.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the compilers fix these names */
RT_EXPORT struct binary *__cudaRegisterFatBinary(const void *wrapper);
RT_EXPORT void __cudaRegisterFatBinaryEnd(struct binary *binary);
RT_EXPORT void __cudaUnregisterFatBinary(struct binary *binary);
/* More arguments follow each name, and are of no use. */
RT_EXPORT void __cudaRegisterFunction(struct binary *binary, const void *host, const char *unused, const char *name);
RT_EXPORT void __cudaRegisterVar(struct binary *binary, const void *host, const char *unused, const char *name);
RT_EXPORT void __cudaRegisterManagedVar(struct binary *binary, void **pointer, const char *unused, const char *name);
RT_EXPORT char __cudaInitModule(struct binary *binary);
/* NOLINTEND(bugprone-reserved-identifier) */

enum symbol_kind { KERNEL, VARIABLE, MANAGED };

struct symbol {
    enum symbol_kind kind;
    const char *name;
    const void *host;       /* for a managed variable its true address, once that is known */
    void **managed_pointer; /* through which the host's code reaches it */
    CUkernel kernel;        /* once asked for */
    struct binary *binary;
    struct symbol *next;
    struct symbol *namesake; /* several fatbins may hold one template's instance */
};

struct binary {
    const void *wrapper;
    CUlibrary library;
    rt_status failure; /* of a load that is not worth trying again */
    char log[1024];    /* lasts as long as the library, which a driver may compile at any later use */
    struct symbol *symbols;
    struct arena arena;
    struct binary *next;
};

/* It stays when its library is unloaded, and serves the next that lies there. */
struct address {
    const void *host;
    struct symbol *symbols; /* chained by `namesake` */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct binary *binaries;
static struct map by_host; /* to a struct address */
static struct arena addresses;
static bool incomplete; /* memory ran out during a registration, which has no way to say so */

/* Needs the lock. NULL where nothing was ever registered at the address. */
static struct address *address_of(const void *host)
{
    return map_get(&by_host, &host, sizeof host);
}

static void publish(struct symbol *symbol)
{
    struct address *address = address_of(symbol->host);
    if (!address && (address = ARENA_NEW(&addresses, struct address, 1))) {
        address->host = symbol->host;
        void **slot = map_slot(&by_host, &addresses, &address->host, sizeof address->host);
        address = slot ? (*slot = address) : NULL;
    }
    if (!address) {
        symbol->host = NULL;
        incomplete = true;
        return;
    }
    struct symbol **last = &address->symbols;
    while (*last)
        last = &(*last)->namesake;
    *last = symbol;
}

static void withdraw(struct symbol *symbol)
{
    struct symbol **link = &address_of(symbol->host)->symbols;
    while (*link != symbol)
        link = &(*link)->namesake;
    *link = symbol->namesake;
}

static void add_symbol(struct binary *binary, struct symbol model)
{
    pthread_mutex_lock(&lock);
    struct symbol *symbol = binary ? ARENA_NEW(&binary->arena, struct symbol, 1) : NULL;
    if (symbol) {
        *symbol = model;
        symbol->binary = binary;
        symbol->next = binary->symbols;
        binary->symbols = symbol;
        if (symbol->host)
            publish(symbol);
    }
    incomplete |= !symbol;
    pthread_mutex_unlock(&lock);
}

static rt_status load(struct binary *binary)
{
    if (binary->library || binary->failure)
        return binary->failure;
    char *log = memset(binary->log, 0, sizeof binary->log);
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof binary->log};
    rt_status status = driver()->cuLibraryLoadData(&binary->library, binary->wrapper, options, values,
                                                   ARRAY_LEN(options), NULL, NULL, 0);
    if (status)
        binary->library = NULL;
    if (status == rtErrorMemoryAllocation)
        return status;
    /* The CPU driver writes the log at once, but keeps most refusals for the library's first use. */
    rt_status refusal =
        status || !*log ? status : (rt_status)driver()->cuLibraryGetKernelCount(&(unsigned){0}, binary->library);
    /* It has itself explained a lack of PTX. */
    if (*log && refusal && refusal != rtErrorNoKernelImageForDevice)
        fprintf(stderr, "gantry: the program's device code does not load: %s\n", log);
    if (*log || status == rtErrorNoKernelImageForDevice)
        binary->failure = status;
    return status;
}

/* Needs the lock. Leaves `*out` NULL where nothing of that sort is registered at the address. */
static rt_status find_loaded(struct symbol **out, const void *host, bool kernel)
{
    const struct address *address = address_of(host);
    *out = address ? address->symbols : NULL;
    if (*out && ((*out)->kind == KERNEL) == kernel)
        return load((*out)->binary);
    *out = NULL;
    return incomplete ? rtErrorMemoryAllocation : 0;
}

struct binary *__cudaRegisterFatBinary(const void *wrapper)
{
    struct binary *binary = mem_alloc(1, sizeof *binary);
    if (!binary)
        return NULL;
    pthread_mutex_lock(&lock);
    *binary = (struct binary){.wrapper = wrapper, .next = binaries};
    binaries = binary;
    pthread_mutex_unlock(&lock);
    return binary;
}

void __cudaRegisterFatBinaryEnd(struct binary *binary)
{
    (void)binary;
}

void __cudaRegisterFunction(struct binary *binary, const void *host, const char *unused, const char *name)
{
    (void)unused;
    add_symbol(binary, (struct symbol){.kind = KERNEL, .name = name, .host = host});
}

void __cudaRegisterVar(struct binary *binary, const void *host, const char *unused, const char *name)
{
    (void)unused;
    add_symbol(binary, (struct symbol){.kind = VARIABLE, .name = name, .host = host});
}

void __cudaRegisterManagedVar(struct binary *binary, void **pointer, const char *unused, const char *name)
{
    (void)unused;
    add_symbol(binary, (struct symbol){.kind = MANAGED, .name = name, .managed_pointer = pointer});
}

/* At exit all is left in place: later destructors may still use it, and unloading would wait for running kernels. */
void __cudaUnregisterFatBinary(struct binary *binary)
{
    if (!binary || rt_exiting())
        return;
    pthread_mutex_lock(&lock);
    struct binary **link = &binaries;
    while (*link != binary)
        link = &(*link)->next;
    *link = binary->next;
    for (struct symbol *symbol = binary->symbols; symbol; symbol = symbol->next) {
        if (symbol->host)
            withdraw(symbol);
    }
    pthread_mutex_unlock(&lock);
    if (binary->library && !rt_use_driver(false))
        driver()->cuLibraryUnload(binary->library);
    arena_release(&binary->arena);
    mem_free(binary);
}

static rt_status place_managed(struct binary *binary)
{
    rt_status status = load(binary);
    for (struct symbol *symbol = binary->symbols; !status && symbol; symbol = symbol->next) {
        CUdeviceptr address = 0;
        if (symbol->kind != MANAGED || symbol->host)
            continue;
        status = driver()->cuLibraryGetManaged(&address, NULL, binary->library, symbol->name);
        if (!status) {
            symbol->host = *symbol->managed_pointer = (void *)address;
            publish(symbol);
        } else if (status == rtErrorSymbolNotFound) {
            status = 0; /* a linker drops what nothing uses */
        }
    }
    return status;
}

/* The host's code calls this before it touches a managed variable, and goes on whatever the answer. */
char __cudaInitModule(struct binary *binary)
{
    rt_status status = binary ? rt_use_context(false) : rtErrorMemoryAllocation;
    if (!status) {
        pthread_mutex_lock(&lock);
        status = place_managed(binary);
        pthread_mutex_unlock(&lock);
    }
    if (status)
        fprintf(stderr, "gantry: the program's managed variables have no memory (CUDA error %d)\n", status);
    return !rt_record(status);
}

rt_status rt_find_kernel(CUkernel *kernel, const void *host)
{
    if (!kernel)
        return rtErrorInvalidValue;
    struct symbol *symbol = NULL;
    pthread_mutex_lock(&lock);
    rt_status status = find_loaded(&symbol, host, true);
    if (!status && symbol && !symbol->kernel)
        status = driver()->cuLibraryGetKernel(&symbol->kernel, symbol->binary->library, symbol->name);
    /* Anything else may be a handle already. */
    *kernel = symbol ? symbol->kernel : (CUkernel)host;
    pthread_mutex_unlock(&lock);
    return !host || status == rtErrorSymbolNotFound ? rtErrorInvalidDeviceFunction : status;
}

rt_status rt_find_function(CUfunction *function, const void *host)
{
    CUkernel kernel = NULL;
    rt_status status = rt_find_kernel(&kernel, host);
    return status ? status : (rt_status)driver()->cuKernelGetFunction(function, kernel);
}

const void *rt_host_function(CUfunction function)
{
    const void *host = NULL;
    pthread_mutex_lock(&lock);
    for (const struct binary *binary = binaries; binary && !host; binary = binary->next) {
        for (const struct symbol *symbol = binary->symbols; symbol && !host; symbol = symbol->next) {
            CUfunction its = NULL;
            if (symbol->kernel && !driver()->cuKernelGetFunction(&its, symbol->kernel) && its == function)
                host = symbol->host;
        }
    }
    pthread_mutex_unlock(&lock);
    return host ? host : function;
}

rt_status rt_find_variable(CUdeviceptr *address, size_t *size, const void *host)
{
    struct symbol *symbol = NULL;
    pthread_mutex_lock(&lock);
    rt_status status = find_loaded(&symbol, host, false);
    if (!status && symbol) {
        cuda_cuLibraryGetGlobal_fn *get =
            symbol->kind == MANAGED ? driver()->cuLibraryGetManaged : driver()->cuLibraryGetGlobal;
        status = get(address, size, symbol->binary->library, symbol->name);
    }
    pthread_mutex_unlock(&lock);
    return (!status && !symbol) || status == rtErrorSymbolNotFound ? rtErrorInvalidSymbol : status;
}

rt_status rt_symbol_address(CUdeviceptr *address, const void *host)
{
    return rt_find_variable(address, NULL, host);
}

rt_status rt_symbol_size(size_t *size, const void *host)
{
    return rt_find_variable(NULL, size, host);
}
