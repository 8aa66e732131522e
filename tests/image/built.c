/* Containers that nvcc builds from data/shapes.cu. */
#include "base/alloc.h"
#include "image/image.h"
#include "support/inputs.h"

#include <string.h>

static const struct image_unit *only_unit(struct arena *arena, const char *file, enum image_format format)
{
    struct input input = built_input(arena, file);
    const struct image *image = NULL;
    expect_no_error(image_open(&image, arena, input.name, input.bytes, input.size));
    assert_int_equal(image->format, format);
    assert_int_equal(image->unit_count, 1);
    assert_true(image->units->whole_program && !image->units->device_runtime);
    return image->units;
}

static gantry_error *outline_entry(const struct ptx_outline **out, struct arena *arena, const struct image_unit *unit,
                                   const struct image_entry *entry)
{
    const char *bytes;
    size_t size;
    gantry_error *err = image_entry_read(&bytes, &size, arena, unit, entry);
    if (err)
        return err;
    return entry->format == IMAGE_PTX ? ptx_outline(out, arena, unit->name, bytes, size)
                                      : image_cubin_outline(out, arena, unit->name, bytes, size);
}

static const struct ptx_symbol *symbol_named(const struct ptx_outline *outline, const char *name)
{
    for (uint32_t i = 0; i < outline->symbol_count; i++) {
        if (!strcmp(outline->symbols[i].name, name))
            return &outline->symbols[i];
    }
    fail_msg("no symbol is named %s", name);
    return outline->symbols;
}

static void expect_parameters(const struct ptx_symbol *kernel, const uint32_t layout[][2], uint32_t count)
{
    assert_int_equal(kernel->kind, PTX_SYMBOL_KERNEL);
    assert_int_equal(kernel->param_count, count);
    for (uint32_t i = 0; i < count; i++) {
        assert_int_equal(kernel->params[i].offset, layout[i][0]);
        assert_int_equal(kernel->params[i].size, layout[i][1]);
    }
    assert_int_equal(kernel->param_size, layout[count - 1][0] + layout[count - 1][1]);
}

/* The layouts are C's, whatever form the code is in. */
static void expect_shapes(struct arena *arena, const struct image_unit *unit, const struct image_entry *entry)
{
    const struct ptx_outline *outline = &(struct ptx_outline){0};
    expect_no_error(outline_entry(&outline, arena, unit, entry));
    assert_true(outline->sm == entry->sm && outline->variant == entry->variant);
    assert_int_equal(outline->symbol_count, 5);
    expect_parameters(symbol_named(outline, "mixed"), (const uint32_t[][2]){{0, 1}, {8, 24}, {32, 8}, {40, 2}}, 4);
    expect_parameters(symbol_named(outline, "large"), (const uint32_t[][2]){{0, 8}, {8, 8000}}, 2);
    assert_int_equal(symbol_named(outline, "mixed")->max_threads[0], 128);
    assert_int_equal(symbol_named(outline, "table")->size, 16);
    assert_int_equal(symbol_named(outline, "table")->space, PTX_GLOBAL);
    assert_int_equal(symbol_named(outline, "weight")->space, PTX_CONST);
    assert_true(symbol_named(outline, "total")->managed);
}

static void test_an_object_file(void **state)
{
    struct arena *arena = arena_of(state);
    const struct image_unit *unit = only_unit(arena, "image/shapes.o", IMAGE_OBJECT);
    struct text held = {0};
    for (uint32_t i = 0; i < unit->entry_count; i++) {
        assert_int_not_equal(unit->entries[i].packing, IMAGE_PLAIN);
        expect_shapes(arena, unit, &unit->entries[i]);
        image_entry_describe(&unit->entries[i], &held);
    }
    expect_words(held.data, "sm_80|compute_80|sm_90a|compute_90a");
    text_release(&held);
    assert_int_equal(image_best_entry(unit, IMAGE_CUBIN, 86)->sm, 80);
    assert_null(image_best_entry(unit, IMAGE_CUBIN, 100));
    assert_true(image_host_defines(unit, "mixed") && image_host_defines(unit, "weight") &&
                image_host_defines(unit, "mix*"));
    assert_false(image_host_defines(unit, "mix"));
}

static void test_a_fatbin_compressed_for_speed(void **state)
{
    struct arena *arena = arena_of(state);
    const struct image_unit *unit = only_unit(arena, "image/speed.fatbin", IMAGE_FATBIN);
    assert_int_equal(unit->entries->packing, IMAGE_LZ4);
    expect_shapes(arena, unit, unit->entries);
}

static void test_a_cubin_with_its_ptx(void **state)
{
    struct arena *arena = arena_of(state);
    const struct image_unit *unit = only_unit(arena, "image/lineinfo.cubin", IMAGE_CUBIN);
    assert_true(unit->entries->sm == 90 && unit->entries->variant == 'a');
    expect_shapes(arena, unit, unit->entries);
    const struct image_entry *text = NULL;
    expect_no_error(image_debug_ptx(&text, arena, unit, 90));
    assert_non_null(text);
    expect_shapes(arena, unit, text);
    expect_no_error(image_debug_ptx(&text, arena, only_unit(arena, "image/shapes.o", IMAGE_OBJECT), 90));
    assert_null(text);

    const struct image *by_pointer = NULL;
    expect_no_error(image_open_pointer(&by_pointer, arena, "image", unit->entries->stored));
    assert_int_equal(by_pointer->units->entries->size, unit->entries->size);
}

/* Reads all that can be read. Returns whether any of it was refused. */
static bool is_refused(struct input input, size_t size, size_t at, char byte)
{
    char *copy = mem_resize(NULL, size, 1); /* no room after it, so that a sanitiser sees any overrun */
    assert_non_null(copy);
    memcpy(copy, input.bytes, size);
    if (at < size)
        copy[at] = byte;
    struct arena arena = {0};
    const struct image *image = NULL;
    gantry_error *err = image_open(&image, &arena, input.name, copy, size);
    for (uint32_t u = 0; !err && u < image->unit_count; u++) {
        const struct image_unit *unit = &image->units[u];
        const struct image_entry *text;
        const struct ptx_outline *outline;
        image_host_defines(unit, "absent");
        err = image_debug_ptx(&text, &arena, unit, 0);
        for (uint32_t i = 0; !err && i < unit->entry_count; i++)
            err = outline_entry(&outline, &arena, unit, &unit->entries[i]);
    }
    assert_true(!err || err->code != GANTRY_ERROR_MEMORY);
    bool refused = err;
    error_free(err);
    arena_release(&arena);
    mem_free(copy);
    return refused;
}

static void test_damage_is_an_error(void **state)
{
    static const char *const files[] = {"image/shapes.o", "image/speed.fatbin", "image/lineinfo.cubin"};
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        struct input input = built_input(arena_of(state), files[i]);
        size_t refusals = 0;
        for (size_t at = 0; at < input.size; at += 3)
            refusals += is_refused(input, input.size, at, at % 2 ? '\xff' : '\x41');
        assert_true(refusals > 0);
        for (size_t size = 4; size < input.size * 9 / 10; size += 61)
            assert_true(is_refused(input, size, size, 0));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(test_an_object_file),
        WORKSPACE_TEST(test_a_fatbin_compressed_for_speed),
        WORKSPACE_TEST(test_a_cubin_with_its_ptx),
        WORKSPACE_TEST(test_damage_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
