#include "services/runtime.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define DECLARE(result, name, params) ".extern .func (.param " result " r) $" name "(" params ");\n"
#define B32(name) ".param .b32 " #name
#define B64(name) ".param .b64 " #name
#define BYTES(name, alignment, size) ".param .align " #alignment " .b8 " #name "[" #size "]"
#define SHAPE BYTES(g, 4, 12) "," BYTES(t, 4, 12) "," B32(s)

static const char *const prelude[] = {
    ".target sm_90\n.address_size 64\n",
    DECLARE(".b64", "GetParameterBuffer", B64(a) "," B64(b)),
    DECLARE(".b64", "GetParameterBufferV2", B64(a) "," SHAPE),
    DECLARE(".b32", "LaunchDevice#", B64(a) "," B64(b) "," SHAPE "," B64(c)),
    DECLARE(".b32", "LaunchDeviceV2#", B64(a) "," B64(b)),
    DECLARE(".b32", "StreamCreateWithFlags", B64(a) "," B32(b)),
    DECLARE(".b32", "StreamDestroy", B64(a)),
    DECLARE(".b32", "StreamWaitEvent#", B64(a) "," B64(b) "," B32(c)),
    DECLARE(".b32", "EventCreateWithFlags", B64(a) "," B32(b)),
    DECLARE(".b32", "EventDestroy", B64(a)),
    DECLARE(".b32", "EventRecord#", B64(a) "," B64(b)),
    DECLARE(".b32", "Malloc", B64(a) "," B64(b)),
    DECLARE(".b32", "Free", B64(a)),
    DECLARE(".b32", "MemcpyAsync#", B64(a) "," B64(b) "," B64(c) "," B32(d) "," B64(e)),
    DECLARE(".b32", "Memcpy2DAsync#",
            B64(a) "," B64(b) "," B64(c) "," B64(d) "," B64(e) "," B64(f) "," B32(g) "," B64(h)),
    DECLARE(".b32", "Memcpy3DAsync#", B64(a) "," B64(b)),
    DECLARE(".b32", "MemsetAsync#", B64(a) "," B32(b) "," B64(c) "," B64(d)),
    DECLARE(".b32", "Memset2DAsync#", B64(a) "," B64(b) "," B32(c) "," B64(d) "," B64(e) "," B64(f)),
    DECLARE(".b32", "Memset3DAsync#", BYTES(a, 8, 32) "," B32(b) "," BYTES(c, 8, 24) "," B64(d)),
    DECLARE(".b32", "GetLastError", ""),
    DECLARE(".b32", "PeekAtLastError", ""),
    DECLARE(".b64", "GetErrorName", B32(a)),
    DECLARE(".b64", "GetErrorString", B32(a)),
    DECLARE(".b32", "GetDevice", B64(a)),
    DECLARE(".b32", "GetDeviceCount", B64(a)),
    DECLARE(".b32", "DeviceGetAttribute", B64(a) "," B32(b) "," B32(c)),
    DECLARE(".b32", "DeviceGetLimit", B64(a) "," B32(b)),
    DECLARE(".b32", "DeviceGetCacheConfig", B64(a)),
    DECLARE(".b32", "FuncGetAttributes", B64(a) "," B64(b)),
    DECLARE(".b32", "OccupancyMaxActiveBlocksPerMultiprocessor", B64(a) "," B64(b) "," B32(c) "," B64(d)),

    ".func (.reg .b32 status) launch(.reg .b64 kernel, .reg .b32 blocks, .reg .b32 threads, .reg .b32 bytes,\n"
    "                                .reg .b64 stream, .reg .b64 log, .reg .b64 x) {\n"
    "  .reg .b64 buffer; .reg .pred p; .param .align 4 .b8 g[12]; .param .align 4 .b8 t[12];\n"
    "  st.param.b32 [g], blocks; st.param.b32 [g+4], 1; st.param.b32 [g+8], 1;\n"
    "  st.param.b32 [t], threads; st.param.b32 [t+4], 1; st.param.b32 [t+8], 1;\n"
    "  call (buffer), $GetParameterBufferV2, (kernel, g, t, bytes);\n"
    "  setp.eq.u64 p, buffer, 0; @p bra REFUSED;\n"
    "  st.u64 [buffer], log; st.u64 [buffer+8], x;\n"
    "  call (status), $LaunchDeviceV2#, (buffer, stream); ret;\n"
    "  REFUSED: call (status), $PeekAtLastError, (); ret; }\n",

    ".func note(.reg .b64 log, .reg .b64 value) {\n"
    "  .reg .b32 i; .reg .b64 at; .reg .pred p;\n"
    "  atom.add.u32 i, [log], 1; setp.lt.u32 p, i, 255; mad.wide.u32 at, i, 4, log;\n"
    "  @p st.u32 [at+4], value; ret; }\n",
};

static void expand(FILE *out, const char *text, const char *prefix, const char *suffix)
{
    for (; *text; text++) {
        if (*text == '$' || *text == '#')
            fputs(*text == '$' ? prefix : suffix, out);
        else
            fputc(*text, out);
    }
}

static void add_device_runtime(CUlinkState link)
{
    const char *home = getenv("CUDA_HOME");
    char in_home[PATH_MAX];
    snprintf(in_home, sizeof in_home, "%s/lib*/libcudadevrt.a", home ? home : "/usr/local/cuda");
    glob_t found;
    if (glob(in_home, 0, NULL, &found) &&
        glob("{/usr/local/cuda*/lib*,/usr/lib/*-linux-gnu}/libcudadevrt.a", GLOB_BRACE, NULL, &found))
        fail_msg("a GPU needs the toolkit's libcudadevrt.a");
    CU_OK(cu.cuLinkAddFile_v2(link, CU_JIT_INPUT_LIBRARY, found.gl_pathv[0], 0, NULL, NULL));
    globfree(&found);
}

CUmodule runtime_load(const char *ptx, const char *prefix, const char *suffix)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    assert_non_null(out);
    fprintf(out, ".version %s\n", driver_is_gpu() ? "8.0" : "9.0"); /* a GPU's driver may be older */
    for (size_t i = 0; i < ARRAY_LEN(prelude); i++)
        expand(out, prelude[i], prefix, suffix);
    expand(out, ptx, prefix, suffix);
    assert_int_equal(fclose(out), 0);

    char log[2048] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log}, *image = NULL;
    CUlinkState link = NULL;
    CU_OK(cu.cuLinkCreate_v2(ARRAY_LEN(options), options, values, &link));
    CUresult status = cu.cuLinkAddData_v2(link, CU_JIT_INPUT_PTX, text, size + 1, "test.ptx", 0, NULL, NULL);
    free(text);
    if (driver_is_gpu())
        add_device_runtime(link);
    if (status || cu.cuLinkComplete(link, &image, &size))
        fail_msg("cannot link: %s", log);
    CUmodule module = NULL;
    CU_OK(cu.cuModuleLoadData(&module, image));
    CU_OK(cu.cuLinkDestroy(link));
    return module;
}

CUresult runtime_run(struct log *log, CUmodule module, const char *kernel, struct driver_shape shape, uint64_t x)
{
    CUdeviceptr address = driver_upload(NULL, sizeof *log);
    CUresult status = driver_try_launch(driver_function(module, kernel), shape, (void *[]){&address, &x});
    if (!status)
        driver_download(log, address, sizeof *log);
    return status;
}
