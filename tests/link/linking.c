#include "link/linking.h"

#include "base/file.h"
#include "base/spawn.h"

#include <unistd.h>

size_t program_inputs(struct input out[MAX_UNITS + 1], struct arena *arena, const struct program *program)
{
    size_t count = 0, member_count = 0;
    for (; count < MAX_UNITS && program->units[count]; count++)
        out[count] = text_input(arena_printf(arena, "%c.ptx", 'a' + (int)count), program->units[count]);
    struct input members[MAX_UNITS];
    for (; member_count < MAX_UNITS && program->members[member_count]; member_count++)
        members[member_count] =
            text_input(arena_printf(arena, "m%zu.ptx", member_count), program->members[member_count]);
    if (member_count)
        out[count++] = archive_input(arena, "lib.a", members, member_count, false);
    return count;
}

gantry_error *link_inputs(const struct link **out, struct arena *arena, const struct input *inputs, size_t count,
                          struct link_options options)
{
    const struct image **images = ARENA_NEW(arena, const struct image *, count);
    gantry_error *err = images ? NULL : error_no_memory();
    for (size_t i = 0; i < count && !err; i++)
        err = image_open(&images[i], arena, inputs[i].name, inputs[i].bytes, inputs[i].size);
    return err ? err : link_images(out, arena, images, count, &options);
}

gantry_error *link_program(const struct link **out, struct arena *arena, const struct program *program,
                           struct link_options options)
{
    struct input inputs[MAX_UNITS + 1];
    if (program->function) {
        options.functions = &program->function;
        options.function_count = 1;
    }
    return link_inputs(out, arena, inputs, program_inputs(inputs, arena, program), options);
}

const struct link_symbol *expect_symbol(const struct link *link, enum ptx_symbol_kind kind, const char *name)
{
    const struct link_symbol *symbol = NULL;
    expect_no_error(link_find(&symbol, link, kind, name));
    return symbol;
}

void expect_parses(struct arena *arena, const struct link *link)
{
    assert_int_equal(link->part_count, 1);
    assert_int_equal(link->parts[0].format, IMAGE_PTX);
    const struct ptx_module *module;
    gantry_error *err = ptx_parse(&module, arena, "merged", link->parts[0].bytes, link->parts[0].size);
    if (err)
        fail_msg("%s\n%s", err->text, link->parts[0].bytes);
}

void expect_assembles(struct workspace *workspace, const struct link *link)
{
    expect_parses(&workspace->arena, link);
#ifdef PTXAS
    const char *path = workspace_path(workspace, "merged.ptx");
    expect_no_error(file_write(path, link->parts[0].bytes, link->parts[0].size));
    const char *words[] = {PTXAS, "-w", "-arch=sm_90", path, "-o", workspace_path(workspace, "merged.cubin"), NULL};
    pid_t child = 0;
    assert_int_equal(spawn_start(&child, &(struct spawn){.argv = words}), 0);
    if (spawn_wait(child))
        fail_msg("ptxas refuses:\n%s", link->parts[0].bytes);
#endif
}
