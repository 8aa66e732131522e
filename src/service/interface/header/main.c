/* gantry-header HEADER [FLAG...]: prints the header's description, or an error as JSON. interface_load() runs it. */
#include "base/alloc.h"
#include "base/file.h"
#include "service/interface/header/header.h"
#include "service/interface/rules.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *must(void *allocated)
{
    if (!allocated) {
        fputs("out of memory", stderr);
        _exit(1);
    }
    return allocated;
}

char *keep_string(struct header *header, CXString string)
{
    const char *text = clang_getCString(string);
    char *kept = must(arena_printf(header->arena, "%s", text ? text : ""));
    clang_disposeString(string);
    return kept;
}

struct place place_of(struct header *header, CXSourceLocation location)
{
    CXFile file;
    unsigned line, column;
    clang_getExpansionLocation(location, &file, &line, &column, NULL);
    return (struct place){file ? keep_string(header, clang_getFileName(file)) : header->interface->header, line,
                          column};
}

static char *cleaned(struct header *header, const char *text)
{
    return must(clean_text(header->arena, text, strlen(text)));
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("gantry runs this program itself; see 'gantry describe --help'\n", stderr);
        return 2;
    }
    struct interface *interface = must(mem_alloc(1, sizeof *interface));
    struct header header = {.interface = interface, .arena = &interface->arena};
    interface->header = cleaned(&header, argv[1]);
    CXIndex index = clang_createIndex(0, 0);
    gantry_error *err = header_parse(&header, index, argv[1], argv + 2);
    if (!err)
        err = header_read(&header);
    struct text json = {0};
    if (err) {
        gantry_error shown = *err;
        shown.message = cleaned(&header, err->message);
        error_to_json(&json, &shown);
    } else {
        interface_to_json(&json, interface);
    }
    int status = json.failed || !file_write_all(STDOUT_FILENO, json.data, json.length) || err;
    text_release(&json);
    error_free(err);
    clang_disposeTranslationUnit(header.unit);
    clang_disposeIndex(index);
    interface_free(interface);
    return status;
}
