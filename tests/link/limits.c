/* The linker when memory runs out, when text is damaged, and when programs are large or past a limit. */
#include "link/linking.h"

#include "base/alloc.h"
#include "support/failing.h"

#include <elf.h>
#include <string.h>

/* Returns the code of the outcome once no allocation fails. */
static int link_with_each_failure(const struct input *inputs, size_t count, struct link_options options)
{
    for (long n = 0;; n++) {
        struct arena arena = {0};
        const struct link *link;
        const struct link_symbol *kernel;
        long blocks = failing_live_blocks();
        failing_start(n);
        gantry_error *err = link_inputs(&link, &arena, inputs, count, options);
        if (!err)
            err = link_find(&kernel, link, PTX_SYMBOL_KERNEL, "ask");
        bool one_failed = failing_reached();
        failing_start(-1);
        int code = err ? (int)err->code : 0;
        error_free(err);
        arena_release(&arena);
        assert_int_equal(failing_live_blocks(), blocks);
        if (!one_failed)
            return code;
        assert_int_equal(code, GANTRY_ERROR_MEMORY);
    }
}

static void test_every_allocation_may_fail(void **state)
{
    struct arena *arena = arena_of(state);
    struct input inputs[MAX_UNITS + 1];
    for (const struct program *program = programs; program < programs + program_count; program++) {
        struct link_options options = {
            .sm = 90, .functions = &program->function, .function_count = !!program->function};
        assert_int_equal(link_with_each_failure(inputs, program_inputs(inputs, arena, program), options), 0);
    }
    struct program failing = {.units = {HEAD DECLARE("_Z1fv") ASK(CALL("_Z1fv")), HEAD RETURNS(".visible", "f", 1)}};
    assert_int_equal(link_with_each_failure(inputs, program_inputs(inputs, arena, &failing), (struct link_options){0}),
                     GANTRY_ERROR_LINK);
}

/* Whatever happens to one unit, the link ends in a result or in an error about the input. */
static void link_damaged(struct input *inputs, size_t count, size_t which, size_t size, size_t at, char byte)
{
    struct input original = inputs[which];
    char *copy = mem_resize(NULL, size, 1); /* no room after it, so that a sanitiser sees any overrun */
    assert_non_null(copy);
    memcpy(copy, original.bytes, size);
    if (at < size)
        copy[at] = byte;
    inputs[which] = (struct input){original.name, copy, size};
    struct arena arena = {0};
    const struct link *link;
    gantry_error *err = link_inputs(&link, &arena, inputs, count, (struct link_options){.sm = 90});
    assert_true(err ? err->code != GANTRY_ERROR_MEMORY : link->part_count == 1);
    error_free(err);
    arena_release(&arena);
    mem_free(copy);
    inputs[which] = original;
}

static void test_damaged_text(void **state)
{
    static const char bytes[] = "{}();,.\"/@\n9 \xff";
    struct input inputs[MAX_UNITS + 1];
    for (const struct program *program = programs; program < programs + program_count; program++) {
        size_t count = program_inputs(inputs, arena_of(state), program);
        for (size_t which = 0; which < count; which++) {
            for (size_t at = 0; at < inputs[which].size; at++) {
                link_damaged(inputs, count, which, at, at, 0);
                link_damaged(inputs, count, which, inputs[which].size, at, bytes[at % sizeof bytes]);
            }
        }
    }
}

/* A recursive or quadratic step would not get through. */
static void test_long_chains(void **state)
{
    enum { LENGTH = 20000 };
    struct arena *arena = arena_of(state);
    struct input *members = ARENA_NEW(arena, struct input, LENGTH + 1);
    for (int i = 0; i < LENGTH; i++)
        members[i] = text_input("m.ptx", arena_printf(arena,
                                                      HEAD ".extern .global .u64 v%d;\n.global .u32 own;\n"
                                                           ".visible .global .u64 v%d = generic(v%d);\n",
                                                      i + 1, i, i + 1));
    members[LENGTH] = text_input("m.ptx", arena_printf(arena, HEAD ".visible .global .u64 v%d;\n", LENGTH));
    struct input inputs[] = {text_input("a.ptx", HEAD ".extern .global .u64 v0;\n" ASK("ld.global.u32 %r, [v0];")),
                             archive_input(arena, "lib.a", members, LENGTH + 1, false)};
    const struct link *link;
    expect_no_error(link_inputs(&link, arena, inputs, ARRAY_LEN(inputs), (struct link_options){0}));
    assert_int_equal(link->symbol_count, 2 * LENGTH + 2);
    expect_parses(arena, link);

    inputs[1] = archive_input(arena, "lib.a", members, LENGTH, false);
    expect_error(link_inputs(&link, arena, inputs, ARRAY_LEN(inputs), (struct link_options){0}), GANTRY_ERROR_LINK,
                 "undefined variable v20000");
}

/* The refusal must come before the link has asked for `megabytes` in all. */
static void expect_refusal(struct input input, size_t megabytes, gantry_error_code code, const char *words)
{
    struct arena arena = {0};
    const struct link *link;
    failing_limit_bytes(megabytes << 20);
    gantry_error *err = link_inputs(&link, &arena, &input, 1, (struct link_options){.needs_ptx = true});
    failing_limit_bytes(SIZE_MAX);
    arena_release(&arena);
    expect_error(err, code, words);
}

static void test_text_that_variables_share(void **state)
{
    struct arena *arena = arena_of(state);
    const char *const texts[] = {arena_printf(arena, HEAD ".global .u32 x%0100000d_<65536>;", 0),
                                 arena_printf(arena, HEAD ".global %100000s .u32 x<65536>;", ""),
                                 arena_printf(arena, HEAD ".global %100000s .u32 x, y;", "")};
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        expect_refusal(text_input("a.ptx", texts[i]), 1, GANTRY_ERROR_INVALID_PTX, "a.ptx:4|limit of 256 bytes");

    const struct link *link;
    struct input alone = text_input("a.ptx", arena_printf(arena, HEAD ".global %1000s .u32 x%01000d;", "", 0));
    expect_no_error(link_inputs(&link, arena, &alone, 1, (struct link_options){0}));
}

static void test_ranges_in_many_units(void **state)
{
    enum { COUNT = 1000 };
    struct arena *arena = arena_of(state);
    struct input *members = ARENA_NEW(arena, struct input, COUNT);
    for (int i = 0; i < COUNT; i++)
        members[i] = text_input("m.ptx", arena_printf(arena, HEAD ".global .u32 x%d_<65536>;", i));
    expect_refusal(archive_input(arena, "lib.a", members, COUNT, false), 256, GANTRY_ERROR_BAD_IMAGE,
                   "lib.a|limit of 262144 variables");
}

/* Each member claims to be 1 GiB of PTX, in as many bytes as zstd would need for that. */
static void test_members_that_unpack_to_too_much(void **state)
{
    enum { COMPRESSED_SIZE = 32, FLAGS = 56, PLAIN_SIZE = 72, STORED = 1 << 15 };
    struct arena *arena = arena_of(state);
    const char *text = arena_printf(arena, HEAD "%*s", STORED, "");
    const void *fatbin;
    size_t size;
    expect_no_error(image_write_fatbin(&fatbin, &size, arena, &(struct image_code){text, strlen(text)}, 1));
    memcpy((char *)fatbin + COMPRESSED_SIZE, &(uint32_t){STORED}, sizeof(uint32_t));
    memcpy((char *)fatbin + FLAGS, &(uint64_t){0x8011}, sizeof(uint64_t));
    memcpy((char *)fatbin + PLAIN_SIZE, &(uint64_t){1 << 30}, sizeof(uint64_t));
    struct input members[9];
    for (size_t i = 0; i < ARRAY_LEN(members); i++)
        members[i] = (struct input){"m.fatbin", fatbin, size};
    expect_refusal(archive_input(arena, "lib.a", members, ARRAY_LEN(members), false), 1, GANTRY_ERROR_BAD_IMAGE,
                   "lib.a|limit of 8 GiB");
}

static void test_debug_text_in_overlapping_sections(void **state)
{
    enum { COUNT = 1000, TEXT_SIZE = 100000 };
    struct cubin {
        Elf64_Ehdr header;
        Elf64_Shdr sections[COUNT];
        char names[24], text[TEXT_SIZE];
    } *cubin = ARENA_NEW(arena_of(state), struct cubin, 1);
    *cubin = (struct cubin){.header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                       .e_machine = EM_CUDA,
                                       .e_flags = 75,
                                       .e_shoff = offsetof(struct cubin, sections),
                                       .e_shentsize = sizeof(Elf64_Shdr),
                                       .e_shnum = COUNT,
                                       .e_shstrndx = 1},
                            .names = "\0.nv_debug_ptx_txt",
                            .text = HEAD};
    cubin->sections[1] =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct cubin, names), .sh_size = sizeof cubin->names};
    for (int i = 2; i < COUNT; i++)
        cubin->sections[i] = (Elf64_Shdr){
            .sh_name = 1, .sh_type = SHT_PROGBITS, .sh_offset = offsetof(struct cubin, text), .sh_size = TEXT_SIZE};
    expect_refusal((struct input){"a.cubin", (const char *)cubin, sizeof *cubin}, 1, GANTRY_ERROR_BAD_IMAGE,
                   "a.cubin|sections overlap");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(test_every_allocation_may_fail),
        WORKSPACE_TEST(test_damaged_text),
        WORKSPACE_TEST(test_long_chains),
        WORKSPACE_TEST(test_text_that_variables_share),
        WORKSPACE_TEST(test_ranges_in_many_units),
        WORKSPACE_TEST(test_members_that_unpack_to_too_much),
        WORKSPACE_TEST(test_debug_text_in_overlapping_sections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
