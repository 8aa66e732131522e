#include "service/common/command.h"

#include "base/file.h"
#include "cli/number.h"
#include "cli/service.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const struct flag help_flag = {'h', "help", NULL, "show this text"};

const char *flag_value(const struct command_line *line, const char *name)
{
    for (uint32_t i = line->flags.count; i--;)
        if (!strcmp(line->flags.items[i].flag->name, name))
            return line->flags.items[i].value;
    return NULL;
}

const char *const *flag_values(const struct command_line *line, const char *name)
{
    const char **values = ARENA_NEW(line->arena, const char *, line->flags.count + 1), **next = values;
    for (uint32_t i = 0; i < line->flags.count; i++)
        if (!strcmp(line->flags.items[i].flag->name, name))
            *next++ = line->flags.items[i].value;
    return values;
}

/* Matches --name, --name=VALUE, -x and -xVALUE. */
static bool matches(const char **attached, const struct flag *flag, const char *word)
{
    size_t length = strlen(flag->name);
    if (word[1] == flag->letter)
        *attached = word[2] ? word + 2 : NULL;
    else if (word[1] == '-' && !strncmp(word + 2, flag->name, length) && strchr("=", word[2 + length]))
        *attached = word[2 + length] ? word + 3 + length : NULL;
    else
        return false;
    return true;
}

static gantry_error *take_flag(struct command_line *line, const struct program_command *command, char ***next)
{
    const char *word = *(*next)++, *value = NULL;
    const struct flag *flag = command->flags;
    while (flag->name && !matches(&value, flag, word))
        flag++;
    if (!flag->name && !matches(&value, flag = &help_flag, word))
        return error_with_fix(error_new(GANTRY_ERROR_ARGUMENT, "gantry %s has no option %s", command->name, word),
                              "see 'gantry %s --help'", command->name);
    if (!flag->value && value)
        return error_new(GANTRY_ERROR_ARGUMENT, "--%s takes no value", flag->name);
    if (flag->value && !value && **next && strcmp(**next, "--") != 0)
        value = *(*next)++;
    if (flag->value && (!value || !*value))
        return error_new(GANTRY_ERROR_ARGUMENT, "%s needs a value: %s", word, flag->value);
    LIST_PUSH(line->arena, line->flags, (struct given_flag){flag, value ? value : ""});
    return NULL;
}

static gantry_error *parse(struct command_line *line, const struct program_command *command, char **next)
{
    gantry_error *err = NULL;
    while (!err && *next && strcmp(*next, "--") != 0) {
        if (**next == '-' && (*next)[1] && !is_number(*next))
            err = take_flag(line, command, &next);
        else
            LIST_PUSH(line->arena, line->operands, *next++);
    }
    for (next += *next != NULL; !err && *next; next++)
        LIST_PUSH(line->arena, line->arguments, *next);
    return err;
}

static void describe_flag(struct text *out, const struct flag *flag)
{
    enum { HELP_COLUMN = 30 };
    size_t start = out->length;
    text_puts(out, "  ");
    if (flag->letter)
        text_printf(out, "-%c, ", flag->letter);
    text_printf(out, "--%s %s", flag->name, flag->value ? flag->value : "");
    text_printf(out, "%*s%s\n", MAX(1, HELP_COLUMN - (int)(out->length - start)), "", flag->help);
}

static void describe(struct text *out, const struct program_command *command)
{
    const struct service_command *about = service_command_named(command->name);
    text_printf(out, "usage: gantry %s%s\n\n%s\n\nOptions:\n", about->name, about->usage, about->summary);
    for (const struct flag *flag = command->flags; flag->name; flag++)
        describe_flag(out, flag);
    describe_flag(out, &help_flag);
    text_printf(out, "%s\nExample:\n  gantry %s %s\n", command->details ? command->details : "", about->name,
                about->example);
}

static gantry_error *perform(struct text *out, struct arena *arena, const struct program_command *command, char **words)
{
    struct command_line line = {.arena = arena};
    gantry_error *err = parse(&line, command, words);
    if (!flag_value(&line, help_flag.name))
        return err ? err : command->run(out, &line);
    error_free(err);
    describe(out, command);
    return NULL;
}

static int report(struct text *out, gantry_error *err)
{
    if (out->failed && !err)
        err = error_no_memory();
    else if (!file_write_all(STDOUT_FILENO, out->data, out->length) && !err)
        err = error_new(GANTRY_ERROR_IO, "cannot write to stdout: %s", strerror(errno));
    if (err)
        error_show(err);
    int status = error_status(err);
    error_free(err);
    text_release(out);
    return status;
}

int command_main(const struct program_command *const *commands, int argc, char **argv)
{
    static struct text out;
    static struct arena arena;
    static jmp_buf escape;
    if (setjmp(escape))
        return report(&out, error_no_memory());
    arena.escape = &escape;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* ignored, it would hide how children end */
    /* A closed standard descriptor would be reused for some socket. */
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);

    size_t index = 0;
    while (commands[index] && (argc < 2 || strcmp(commands[index]->name, argv[1]) != 0))
        index++;
    int status = report(&out, commands[index] ? perform(&out, &arena, commands[index], argv + 2)
                                              : error_new(GANTRY_ERROR_ARGUMENT, "run this program through gantry"));
    arena_release(&arena);
    return status;
}
