/* What a reader is. To add a format, define one Format and list it in registry.c. */
#pragma once

#include "base/file.h"
#include "base/stream.h"
#include "model/builder.h"
#include "model/cut.h"
#include "symbols/options.h"

typedef struct {
    const char *path;  /* "-" for standard input */
    Stream *stream;    /* at its start; NULL for a directory. The loader reports its damage. */
    PathList siblings; /* see Format.reads_siblings */
    Builder *builder;
    HostId host; /* this input's own, so that its pids stay apart from those of other inputs */
    unsigned jobs;
    Progress *progress;           /* may be NULL */
    const SymbolOptions *symbols; /* for readers that unwind stacks */
    Sieve *sieve;             /* may be NULL or ignored: the loader cuts what a reader has kept */
    bool keeps_kernel_events; /* else a reader that meets some sets facts.omits_kernel_events */
    const char *format;       /* a reader may replace this with the name of a dialect */
} Input;

typedef enum {
    MATCH_NO,
    MATCH_WEAK, /* it could be; any surer format wins */
    MATCH_SURE,
} Match;

typedef struct {
    const char *name;

    /* Judges by content alone. `head` is the first 64 KiB, or all of a shorter file; while no
     * format matches, it is offered again, longer. NULL if the format is always a directory. */
    Match (*detect)(Text head);

    /* Whether a directory as a whole is one input of this format. May be NULL. */
    bool (*detect_directory)(const char *path);

    /* Files that are opened together and named NAME.NUMBER are one input: that with the lowest
     * number, with the others as its `siblings`. */
    bool reads_siblings;

    /* Reads all that can be read, and counts the rest with builder_warn. Fails only if the input
     * is of no use at all; the loader puts the path before the message. */
    bool (*read)(Input *input, Error *error);
} Format;

/* NULL beyond the last. */
const Format *format_at(size_t index);

/* The best match, or NULL. */
const Format *format_detect(Text head);
const Format *format_detect_directory(const char *path);

/* For a file of a well-known kind that no reader takes: what it is, and what to do. Else NULL. */
const char *format_advice(Text head);
