/* `tracepane export FILE... --to KIND -o OUT`: writes the selection for other tools. */
#include <unistd.h>

#include "base/utf8.h"
#include "cli/command.h"
#include "export/export.h"

static const Flag flags[] = {
    { "to", 0, "KIND", "folded, pprof, firefox, chrome, svg, sqlite, callgrind or dot" },
    { "output", 'o', "OUT",
      "the file to write, compressed if it ends in .gz; by default, standard output" },
    { "no-source", 0, NULL, "leave source files out of a share file" },
    { "whole", 0, NULL, "write all events, whole source files, command lines and host names" },
    { "force", 0, NULL, "replace OUT even if it is read-only, or a file of another kind" },
    { 0 },
};

static bool is_table(const char *kind, Text path)
{
    return kind ? strcmp(kind, "csv") == 0 || strcmp(kind, "tsv") == 0
                : text_ends(path, ".csv") || text_ends(path, ".tsv");
}

static Status refuse_kind(const char *kind, const char *path)
{
    if (is_table(kind, text_of(path)))
        return command_fail(STATUS_USAGE,
                            "export writes no tables; use: tracepane report VIEW ... --format %s > "
                            "FILE, with a view such as `functions`",
                            kind ? kind : strrchr(path, '.') + 1);
    Buffer names = { 0 };
    for (size_t i = 0; exporter_at(i); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", exporter_at(i)->name);
    if (kind)
        command_fail(STATUS_USAGE, "cannot export to '%s': the kinds are %s", kind,
                     buffer_string(&names));
    else
        command_fail(STATUS_USAGE, "export needs --to KIND, one of %s", buffer_string(&names));
    buffer_free(&names);
    return STATUS_USAGE;
}

static Status run(Options *options)
{
    const char *kind = flag_value(&options->flags, "to");
    const char *path = flag_value(&options->flags, "output");
    path = path ? path : "-";
    const Exporter *exporter = kind ? exporter_find(kind) : exporter_for_path(path);
    if (!exporter)
        return refuse_kind(kind, path);
    if (exporter->is_binary && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return command_fail(STATUS_USAGE, "%s is not text: name a file with -o", exporter->name);

    Profile *profile = options_load(options, options->operands.at, options->operands.count);
    if (!profile)
        return STATUS_BAD_INPUT;
    /* The line is ready before the file is in place, after which nothing may fail. */
    Buffer contents = { 0 };
    utf8_add_safe(&contents, text_of(strcmp(path, "-") == 0 ? exporter->name : path));
    buffer_add(&contents, TEXT(": "));
    ExportRequest request = { .profile = profile,
                              .contents = &contents,
                              .whole = flag_value(&options->flags, "whole") != NULL,
                              .inputs = options_input_names(options, options->operands.at,
                                                            options->operands.count),
                              .selection = &options->selection,
                              .no_source = flag_value(&options->flags, "no-source") != NULL,
                              .force = flag_value(&options->flags, "force") != NULL };
    Error error;
    const bool written = export_file(exporter, &request, path, &error);
    if (written)
        fprintf(stderr, "tracepane: wrote %s\n", buffer_string(&contents));
    if (written && export_omission(exporter, &request))
        command_fail(STATUS_OK, "warning: %s", export_omission(exporter, &request));
    buffer_free(&contents);
    column_free(&request.inputs);
    profile_free(profile);
    return written ? STATUS_OK : command_fail(STATUS_BAD_INPUT, "%s", error.message);
}

const Command export_command = {
    .name = "export",
    .usage = "FILE... --to KIND -o OUT",
    .help = "write the selection for another tool, or a share file for a colleague",
    .flags = flags,
    .run = run,
};
