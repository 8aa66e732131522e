/* Containers that the tests can write themselves. */
#include "base/file.h"
#include "image/image.h"
#include "support/inputs.h"

#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define PTX_FOR(target) ".version 8.8\n.target " target "\n.address_size 64\n"

/* Offsets in a fatbin with one entry. */
enum { HEADER = 16, COMPRESSED_SIZE = HEADER + 16, FLAGS = HEADER + 40, PLAIN_SIZE = HEADER + 56 };

static const struct image *opened(void **state, struct input input)
{
    const struct image *image = NULL;
    expect_no_error(image_open(&image, arena_of(state), input.name, input.bytes, input.size));
    return image;
}

static const char *text_of(void **state, const struct image_unit *unit, const struct image_entry *entry)
{
    const char *text = NULL;
    size_t size = 0;
    expect_no_error(image_entry_read(&text, &size, arena_of(state), unit, entry));
    assert_int_equal(size, strlen(text));
    return text;
}

static struct input fatbin_of(void **state, const char *const *texts, size_t count)
{
    struct image_code *codes = ARENA_NEW(arena_of(state), struct image_code, count);
    for (size_t i = 0; i < count; i++)
        codes[i] = (struct image_code){texts[i], strlen(texts[i])};
    const void *bytes = NULL;
    size_t size = 0;
    expect_no_error(image_write_fatbin(&bytes, &size, arena_of(state), codes, count));
    return (struct input){"a.fatbin", bytes, size};
}

static void test_recognised_by_content(void **state)
{
    static const struct {
        const char *bytes;
        size_t size;
        enum image_format format;
        const char *refusal;
    } cases[] = {
        {BYTES_OF("// .cu\n.version 7.0"), IMAGE_PTX, NULL},
        {BYTES_OF("\xff\xfe.\0v\0"), IMAGE_PTX, NULL},
        {BYTES_OF("// .version 7.0\n__global__ void k();\0"), IMAGE_SOURCE, NULL},
        {BYTES_OF("!<arch>\n"), IMAGE_ARCHIVE, NULL},
        {BYTES_OF("\xed\x43\x4e\x7f\x01"), IMAGE_LTO_IR, NULL},
        {BYTES_OF("!<arch>\nshort"), IMAGE_ARCHIVE, "header is cut short"},
        {BYTES_OF("\x50\xed\x55\xba\x01"), IMAGE_FATBIN, "cut short|copy it again"},
        {BYTES_OF("\177ELF"), IMAGE_OBJECT, "ELF header"},
        {BYTES_OF(""), IMAGE_UNKNOWN, "input: error: is empty"},
        {BYTES_OF("MZ\x90\0\3"), IMAGE_UNKNOWN, "Windows"},
        {BYTES_OF("\xff\xfei\0n\0t\0"), IMAGE_UNKNOWN, "UTF-16|UTF-8"},
        {BYTES_OF("\1\2\3"), IMAGE_UNKNOWN, "no format"},
    };
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        assert_int_equal(image_recognise(cases[i].bytes, cases[i].size), cases[i].format);
        const struct image *image;
        gantry_error *err = image_open(&image, arena_of(state), "input", cases[i].bytes, cases[i].size);
        if (cases[i].refusal)
            expect_error(err, GANTRY_ERROR_BAD_IMAGE, cases[i].refusal);
        else
            expect_no_error(err);
    }
}

static void test_the_best_entry(void **state)
{
    static const char *const texts[] = {PTX_FOR("sm_90"), PTX_FOR("sm_90a"), PTX_FOR("sm_75"), PTX_FOR("sm_100f")};
    const struct image *image = opened(state, fatbin_of(state, texts, ARRAY_LEN(texts)));
    assert_true(image->link_format == IMAGE_LINK_FORMAT && !image->units->whole_program);
    static const uint32_t choices[][2] = {{0, 2}, {75, 2}, {89, 2}, {90, 1}, {100, 3}, {103, 3}, {120, 0}};
    for (size_t i = 0; i < ARRAY_LEN(choices); i++) {
        const struct image_entry *entry = image_best_entry(image->units, IMAGE_PTX, choices[i][0]);
        assert_string_equal(text_of(state, image->units, entry), texts[choices[i][1]]);
        assert_int_equal(entry->version, 88);
    }
    assert_null(image_best_entry(image->units, IMAGE_PTX, 70));
    assert_null(image_best_entry(image->units, IMAGE_CUBIN, 90));

    struct image_entry cubin = {.format = IMAGE_CUBIN, .sm = 86};
    assert_true(image_entry_runs_on(&cubin, 89));
    assert_false(image_entry_runs_on(&cubin, 80) || image_entry_runs_on(&cubin, 90));
}

static void test_a_later_link_format_is_refused(void **state)
{
    struct input fatbin = fatbin_of(state, (const char *[]){PTX_FOR("sm_75")}, 1);
    char *mark = memmem(fatbin.bytes, fatbin.size, BYTES_OF("gantry-link-1"));
    assert_non_null(mark);
    mark[strlen(mark) - 1] = '2';
    const struct image *image;
    expect_error(image_open(&image, arena_of(state), fatbin.name, fatbin.bytes, fatbin.size), GANTRY_ERROR_VERSION,
                 "format 2|up to 1");
}

static void test_images_without_a_length(void **state)
{
    const char *linked = fatbin_of(state, (const char *[]){PTX_FOR("sm_90")}, 1).bytes;
    const char *unlinked = fatbin_of(state, (const char *[]){PTX_FOR("sm_75")}, 1).bytes;
    struct {
        uint32_t magic, version;
        const void *fatbin, *more;
    } plain = {0x466243b1, 1, linked, NULL}, rdc = {0x466243b1, 2, linked, (const void *[]){unlinked, unlinked, NULL}};
    const struct {
        const void *pointer;
        uint32_t units, sm;
    } cases[] = {{PTX_FOR("sm_80"), 1, 80}, {linked, 1, 90}, {&plain, 1, 90}, {&rdc, 2, 75}};
    const struct image *image;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        expect_no_error(image_open_pointer(&image, arena_of(state), "image", cases[i].pointer));
        assert_int_equal(image->unit_count, cases[i].units);
        assert_int_equal(image->units->entries->sm, cases[i].sm);
    }
    expect_error(image_open_pointer(&image, arena_of(state), "image", ""), GANTRY_ERROR_BAD_IMAGE, "empty");
}

static void test_compressed_entries(void **state)
{
    const char *text = arena_printf(arena_of(state), PTX_FOR("sm_75") "%4000s", "");
    for (int zstd = 0; zstd < 2; zstd++) {
        struct input fatbin = fatbin_of(state, &text, 1);
        char *bytes = (char *)fatbin.bytes, *payload = (char *)opened(state, fatbin)->units->entries->stored;
        uint64_t plain = strlen(text), flags = zstd ? 0x8011 : 0x2011;
        uint32_t packed = zstd ? ZSTD_compress(payload, plain, text, plain, 1)
                               : (size_t)LZ4_compress_default(text, payload, plain, plain);
        memcpy(bytes + COMPRESSED_SIZE, &packed, sizeof packed);
        memcpy(bytes + FLAGS, &flags, sizeof flags);
        const struct {
            uint64_t claimed;
            const char *refusal;
        } claims[] = {
            {plain, NULL}, {plain - 1, "damaged"}, {1 << 29, "impossible size"}, {UINT64_MAX, "limit is 1 GiB"}};
        for (size_t i = 0; i < ARRAY_LEN(claims); i++) {
            memcpy(bytes + PLAIN_SIZE, &claims[i].claimed, sizeof plain);
            const struct image_unit *unit = opened(state, fatbin)->units;
            const char *got;
            size_t size;
            if (claims[i].refusal)
                expect_error(image_entry_read(&got, &size, arena_of(state), unit, unit->entries),
                             GANTRY_ERROR_BAD_IMAGE, claims[i].refusal);
            else
                assert_string_equal(text_of(state, unit, unit->entries), text);
        }
    }
}

static void test_archives(void **state)
{
    struct input members[] = {text_input("a_name_longer_than_sixteen.ptx", PTX_FOR("sm_75") "\n"),
                              text_input("README", "no code"),
                              {"cut.fatbin", BYTES_OF("\x50\xed\x55\xba")},
                              text_input("tmpxft_00003deb_00000000-13_odd.ptx", PTX_FOR("sm_80"))};
    const char *path = workspace_path(*state, "lib.a");
    for (size_t i = 0; i < ARRAY_LEN(members); i++)
        expect_no_error(file_write(workspace_path(*state, members[i].name), members[i].bytes, members[i].size));
    for (int thin = 0; thin < 2; thin++) {
        const struct image *image =
            opened(state, archive_input(arena_of(state), path, members, ARRAY_LEN(members), thin));
        assert_int_equal(image->unit_count, 3);
        assert_string_equal(image->units[0].member, members[0].name);
        expect_words(image->units[1].damage, "cut short");
        expect_words(image->units[2].name, "lib.a(odd.ptx)");
        assert_string_equal(text_of(state, &image->units[2], image->units[2].entries), members[3].bytes);
    }
    members[0].name = "gone.ptx";
    expect_words(opened(state, archive_input(arena_of(state), path, members, 1, true))->units->damage, "missing");

    const char bsd[] =
        "!<arch>\n#1/8            0           0     0     644     21        `\nbsd.ptx\0.version 7.0\n\n";
    assert_string_equal(opened(state, (struct input){"lib.a", BYTES_OF(bsd)})->units->member, "bsd.ptx");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(test_recognised_by_content),
        WORKSPACE_TEST(test_the_best_entry),
        WORKSPACE_TEST(test_a_later_link_format_is_refused),
        WORKSPACE_TEST(test_images_without_a_length),
        WORKSPACE_TEST(test_compressed_entries),
        WORKSPACE_TEST(test_archives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
