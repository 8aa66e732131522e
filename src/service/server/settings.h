/* What to serve and how, from flags and a config file. settings.def lists the keys. */
#pragma once

#include "service/common/command.h"

/* A NULL follows the items, if there are any. */
typedef LIST(const char *) word_list;

struct server_settings {
    const char *listen, *token_file, *tls_cert, *tls_key, *admin, *log;
    uint64_t max_request, max_buffered;
    double idle_timeout, grace;
    bool no_token;
};

struct service_settings {
    const char *name, *library, *header, *device;
    word_list inputs, kernels, include_dirs, defines, compiler_options, prototypes;
    uint64_t workers, queue, seed;
    double timeout, start_timeout;
    bool check, allow_cuda_errors;
    struct place place; /* of its section */
};

/* Nothing changes settings once they are read. They borrow from the command line. */
struct settings {
    struct arena arena;
    _Atomic unsigned references;
    struct server_settings server;
    LIST(struct service_settings) services;
    const char *token; /* NULL where none is wanted */
};

enum { CONFIG_VERSION = 1, SECONDS_LIMIT = 10000000 };

extern const struct flag serve_flags[];

/* Reads the config file and the token afresh. */
gantry_error *settings_read(struct settings **out, const struct command_line *line);
struct settings *settings_retain(struct settings *settings);
void settings_release(struct settings *settings);

/* From 0 to SECONDS_LIMIT. */
bool seconds_parse(double *out, const char *text);

/* ---- For config.c ---- */

/* Adds a service that has the defaults. NULL if memory ran out. */
struct service_settings *settings_add_service(struct settings *settings);
/* Sets a key of `service`, or of the server where that is NULL. A relative path starts from `folder`, if not NULL. */
gantry_error *settings_set(struct settings *settings, struct service_settings *service, const char *key,
                           const char *value, const char *folder);
gantry_error *config_read(struct settings *settings, const char *path);
