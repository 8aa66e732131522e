#include "cpu/core/loaded.h"

#include <errno.h>

struct search {
    uintptr_t address;
    struct loaded_file *found;
};

static int search_file(struct dl_phdr_info *file, size_t size, void *data)
{
    (void)size;
    const struct search *search = data;
    for (size_t i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || search->address - file->dlpi_addr - segment->p_vaddr >= segment->p_memsz)
            continue;
        /* The loader has no name for the program itself. */
        const char *path = *file->dlpi_name ? file->dlpi_name : program_invocation_name;
        *search->found = (struct loaded_file){path, file->dlpi_addr, file->dlpi_phdr, file->dlpi_phnum};
        return true;
    }
    return false;
}

bool loaded_file_at(struct loaded_file *out, uintptr_t address)
{
    return dl_iterate_phdr(search_file, &(struct search){address, out});
}
