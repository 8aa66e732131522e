/* An installed tree works after it has been moved, with nothing from the build. */
#include "cli/shell.h"

/* Naming the component keeps this out of install_manifest.txt, which lists the user's own installation. */
static const char setup[] =
    "DESTDIR=$PWD/staged cmake --install \"$(dirname \"$(command -v gantry)\")/..\" --prefix /opt/first "
    "--component Unspecified >&2 && mv staged/opt/first 'moved here' && rmdir staged/opt staged";

#define MOVED "P=\"$PWD/moved here\"; L=$P/" LIBDIR "; PATH=$P/bin:$PATH; "
#define SAXPY "12 24 36 48\n..."
/* The last word is the one that is being typed. */
#define COMPLETE(words)                                                                                         \
    MOVED ". \"$P/share/bash-completion/completions/gantry\"; COMP_WORDS=(gantry " words "); "                  \
          "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gantry gantry \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; " \
          "echo \"${COMPREPLY[*]}\""

static const struct shell_case cases[] = {
    {"a kernel", MOVED "gantry run \"$P\"/share/doc/gantry/examples/old-ptx/ramp.ptx --block 3 -- 3 out:f64:3", 0,
     "0 1 2\n", NULL},
    {"the driver is the tree's own", MOVED "gantry doctor | grep -A1 '^cpu'", 0, "...ok...at .../moved here/...", NULL},
    {"no search path leads out of the tree, or to the working directory",
     MOVED
     "objdump -p \"$P\"/bin/gantry \"$L\"/libgantry.so \"$L\"/gantry/cpu/*.so* | awk '/R(UN)?PATH/ { print $2 }' | "
     "tr : '\\n' | grep -vc '^$ORIGIN/'",
     1, "0\n", NULL},
    {"all of the CPU device's folder",
     "diff <(cd \"$(dirname \"$(command -v gantry)\")/../lib/gantry\" && find . -printf '%p %l\\n' | sort) "
     "<(cd 'moved here/" LIBDIR "/gantry' && find . -printf '%p %l\\n' | sort)",
     0, NULL, NULL},
    {"gantry exec", MOVED "gantry exec --device cpu -- printenv LD_LIBRARY_PATH", 0,
     ".../moved here/" LIBDIR "/gantry/cpu...", NULL},
    {"pkg-config",
     MOVED "export PKG_CONFIG_PATH=$L/pkgconfig; eval \"cc c-api/saxpy.c $(pkg-config --cflags --libs gantry)\" && "
           "LD_LIBRARY_PATH=$L${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} ./a.out",
     0, SAXPY, NULL},
    {"find_package",
     MOVED
     "unset MAKEFLAGS; "
     "cmake -S \"$ROOT/tests/install/project\" -B user -DSOURCE=$PWD/c-api/saxpy.c -Dgantry_DIR=\"$L/cmake/gantry\" "
     ">/dev/null && cmake --build user | grep -x 'gantry [0-9.]*' && user/saxpy",
     0, "gantry " GANTRY_VERSION "\n" SAXPY, NULL},
#if HAVE_SERVICE
    {"the service's programs",
     MOVED "gantry describe service/vecmath.h | grep -q misbehave && gantry serve --help | grep -c -e --workers.N && "
           "grep -c '^ExecStart=gantry serve' \"$P/lib/systemd/system/gantry@.service\"",
     0, "1\n1\n", NULL},
    {"each command has an example",
     "for c in run inspect link exec doctor serve status reload drain stop call stubs describe haproxy; "
     "do gantry $c --help | grep -A1 -x Example: | grep -q \"^  gantry $c \" || echo $c; done",
     0, NULL, NULL},
    {"completing a served command's option", COMPLETE("serve --work"), 0, "--workers\n", NULL},
#endif
#if HAVE_JAR
    {"the jar",
     MOVED "cmp \"$P/share/java/gantry.jar\" \"$(type -ap gantry | sed -n 2s,bin/gantry$,,p)java/gantry.jar\"", 0, NULL,
     NULL},
#endif
    {"the man page", MOVED "cat \"$P/share/man/man1/gantry.1\"", 0,
     ".TH GANTRY 1 \"\" \"gantry " GANTRY_VERSION
     "\"...\n.SS gantry run\n...\n.TP\n\\fB\\-k, \\-\\-kernel KERNEL\\fR\nthe kernel"
     "...as in \\(aqint n...\n.SS gantry doctor\n...\n.SH EXIT STATUS\n...\n.TP\n9\nout of memory\n..."
     ".SH ENVIRONMENT\n.TP\n\\fBGANTRY_DEVICE\\fR\n...",
     NULL},
    {"completing a command", COMPLETE("in"), 0, "inspect\n", NULL},
    {"completing after help", COMPLETE("help li"), 0, "link\n", NULL},
    {"completing an option", COMPLETE("run x.cu --ke"), 0, "--kernel\n", NULL},
    {"completing only the command's own options", COMPLETE("doctor --"), 0, "--json --help\n", NULL},
    {"completing after a flag", COMPLETE("run --json --gr"), 0, "--grid\n", NULL},
    {"completing a device", COMPLETE("run --device = c"), 0, "cpu\n", NULL},
    {"completing a folder", COMPLETE("run -I twi"), 0, "twice\n", NULL},
    {"completing no option for a value", COMPLETE("run -X --"), 0, "\n", NULL},
    {"completing no option among arguments", COMPLETE("run x.cu -- -"), 0, "\n", NULL},
    {"completing a program", COMPLETE("exec -- printen"), 0, "printenv...", NULL},
};

int main(void)
{
    return shell_run_cases("installed tree", setup, cases, ARRAY_LEN(cases));
}
