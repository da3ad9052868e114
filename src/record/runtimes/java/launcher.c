#include "record/runtimes/java/launcher.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

/* The real path of what execvp would run, to be freed; or NULL. */
static char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return file_real_path(name);
    char *found = NULL;
    for (Text rest = text_of(getenv("PATH")); rest.size && !found;) {
        const Text directory = text_split(&rest, ':');
        char *path = alloc_printf("%.*s%s%s", TEXT_ARG(directory), directory.size ? "/" : "", name);
        if (access(path, X_OK) == 0)
            found = file_real_path(path);
        free(path);
    }
    return found;
}

void jvm_add_launch_options(const char *program, Words *options)
{
    const Text name = text_base_name(text_of(program));
    if (!text_is_among(name, "java javac javadoc jshell"))
        return;
    char *real = find_program(program);
    const Text directory = text_directory(text_of(real));
    char *library = alloc_printf("%.*s/../lib/server/libjvm.so", TEXT_ARG(directory));
    if (text_equal(text_base_name(text_of(real)), name) && access(library, F_OK) == 0) {
        const char *prefix = text_is(name, "java") ? "" : "-J";
        column_push(options, alloc_printf("%s-XX:+UnlockDiagnosticVMOptions", prefix));
        column_push(options, alloc_printf("%s-XX:+DebugNonSafepoints", prefix));
    }
    free(library);
    free(real);
}
