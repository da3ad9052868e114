/* Other threads go on meanwhile. So a descriptor is given up as its call begins, since the number
 * may be reused before that returns, and a new one counts from the return. */
#include "formats/common/call_effects.h"

#include "base/alloc.h"

/* Linux's values, whichever system reads the trace. */
enum {
    BAD_DESCRIPTOR = -9,
    OPEN_CLOSE_ON_EXEC = 02000000,
    OPEN_NAMELESS = 020000000,
    OPEN_NO_LINK = 0400000,
    OPEN_NO_LINK_ON_ARM = 0100000,
    FCNTL_DUPLICATE = 0,
    FCNTL_SET_FLAGS = 2,
    FCNTL_DUPLICATE_CLOSE_ON_EXEC = 1030,
    IOCTL_KEEP_ON_EXEC = 0x5450,
    IOCTL_CLOSE_ON_EXEC = 0x5451,
    RANGE_UNSHARE = 2,
    RANGE_CLOSE_ON_EXEC = 4,
    SHARE_DIRECTORY_AND_FILES = 0x200 | 0x400,
    CLONE_WITH_DESCRIPTOR = 0x1000,
    NEW_MOUNTS_OR_USERS = 0x20000 | 0x10000000,
};

static bool has(const TracedCall *call, char letter)
{
    return system_call_position(call->kind, letter) >= 0;
}

/* The kernel takes all that matter here as 32 bits. */
static int32_t argument(const TracedCall *call, char letter, int32_t fallback)
{
    const int position = system_call_position(call->kind, letter);
    return position < 0 ? fallback : (int32_t)call->arguments[position];
}

static Answer answer(bool is_so)
{
    return is_so ? ANSWER_YES : ANSWER_NO;
}

static Answer closes_on_exec(const TracedCall *call)
{
    return has(call, 'u') ? ANSWER_UNKNOWN : answer(argument(call, 'c', 0) & OPEN_CLOSE_ON_EXEC);
}

static void doubt(FdTable *table, int64_t now)
{
    table->doubted = MAX(table->doubted, now);
}

static void forget(FdTable *table, int64_t until)
{
    table->forgotten = MAX(table->forgotten, until);
}

/* One table cannot stand for threads that share only some of it. */
static void part_ways(OpenFiles *files)
{
    if (files->users > 1)
        forget(&files->table, INT64_MAX);
}

static bool may_change_all(const TracedCall *call)
{
    return call->kind->effect == EFFECT_MAY_CHANGE && argument(call, 'n', 1);
}

static bool is_in_range(const TracedCall *call, int32_t fd)
{
    return fd >= 0 && (uint32_t)fd >= (uint32_t)argument(call, 'n', 0) &&
           (uint32_t)fd <= (uint32_t)argument(call, 'm', 0);
}

/* ---- Beginning ---- */

static FileId use(const CallScene *scene, const TracedCall *call, int32_t fd)
{
    return fd < 0 && (fd != WORKING_DIRECTORY || !has(call, 'p'))
               ? NO_ID
               : fd_table_use(&scene->files->table, fd, scene->names, call->start);
}

static void begin_replacing(FdTable *table, TracedCall *call, int32_t fd)
{
    call->replaced = fd_table_get(table, fd);
    fd_table_put(table, descriptor_without_file(fd, ANSWER_UNKNOWN, call->start));
}

static void begin_closing_range(FdTable *table, const TracedCall *call)
{
    for (size_t i = 0; i < table->list.count; i++) {
        const int32_t fd = table->list.at[i].fd;
        if (is_in_range(call, fd) && !(argument(call, 'k', 0) & RANGE_CLOSE_ON_EXEC))
            fd_table_put(table, descriptor_without_file(fd, ANSWER_UNKNOWN, call->start));
    }
}

/* Until it returns, a call with a path has the directory as its file. */
void call_begin(const CallScene *scene, TracedCall *call)
{
    FdTable *table = &scene->files->table;
    const int32_t fd =
        has(call, 'p') ? argument(call, 'd', WORKING_DIRECTORY) : argument(call, 'f', -1);
    call->file = use(scene, call, fd);
    call->source = use(scene, call, argument(call, 's', -1));
    const CallEffect effect = call->kind->effect;
    scene->files->busy += effect != EFFECT_NONE;
    if (effect == EFFECT_CLOSE && fd >= 0)
        fd_table_put(table, descriptor_without_file(fd, ANSWER_NO, call->start));
    else if (effect == EFFECT_CLOSE_RANGE)
        begin_closing_range(table, call);
    else if (effect == EFFECT_REPLACE)
        begin_replacing(table, call, MAX(argument(call, 'n', -1), -1));
    else if (effect == EFFECT_CHANGE_DIRECTORY)
        begin_replacing(table, call, WORKING_DIRECTORY);
    else if (may_change_all(call))
        forget(table, call->start);
}

/* ---- Ending ---- */

static FileId file_at_path(const CallScene *scene, const TracedCall *call)
{
    const int32_t flags = argument(call, 'c', 0);
    const bool is_empty = call->has_path ? !call->path.text.size : !argument(call, 'p', 0);
    if (is_empty)
        return argument(call, 'd', -1) >= 0 && call->kind->effect != EFFECT_OPEN ? call->file
                                                                                 : NO_ID;
    /* Flags that cannot be read may make the directory the root. */
    if (!call->has_path || flags & OPEN_NAMELESS ||
        (has(call, 'u') && argument(call, 'd', -1) >= 0 && text_starts(call->path.text, "/")))
        return NO_ID;
    const int32_t no_link = scene->arch == ARCH_ARM64 ? OPEN_NO_LINK_ON_ARM : OPEN_NO_LINK;
    return file_names_add_path(scene->names, call->file, call->path, flags & no_link);
}

void call_abandon(const CallScene *scene, TracedCall *call)
{
    scene->files->busy -= call->kind->effect != EFFECT_NONE;
    if (has(call, 'p'))
        call->file = file_at_path(scene, call);
}

static void install(FdTable *table, int64_t fd, FileId file, Answer on_exec, int64_t now)
{
    fd_table_put(table, (Descriptor){ now, (int32_t)fd, file, ANSWER_YES, (uint8_t)on_exec });
}

static void set_on_exec(FdTable *table, int32_t fd, bool closes, int64_t now)
{
    const Descriptor known = fd_table_get(table, fd);
    install(table, fd, known.file, answer(closes), now);
}

static void create(const CallScene *scene, TracedCall *call, int64_t fd, int64_t now)
{
    const FileId file = file_names_add(scene->names, call->kind->creates);
    install(&scene->files->table, fd, file, closes_on_exec(call), now);
    call->file = has(call, 'f') ? call->file : file;
}

/* Two that were not seen are the lowest that were free, if nothing else took or freed one
 * meanwhile. */
static void create_pair(const CallScene *scene, TracedCall *call, int64_t now)
{
    FdTable *table = &scene->files->table;
    if (call->pair) {
        create(scene, call, call->pair[1], now);
        create(scene, call, call->pair[0], now);
        return;
    }
    const bool was_alone = !scene->files->busy && table->changed < call->start;
    const int32_t first = was_alone ? fd_table_next_free(table, 0) : -1;
    const int32_t second = first >= 0 ? fd_table_next_free(table, first + 1) : -1;
    if (second < 0) {
        doubt(table, now);
        return;
    }
    create(scene, call, second, now);
    create(scene, call, first, now);
}

static void close_range(OpenFiles *files, const TracedCall *call, int64_t now)
{
    FdTable *table = &files->table;
    const int32_t flags = argument(call, 'k', 0);
    if (flags & RANGE_UNSHARE)
        part_ways(files);
    for (size_t i = 0; i < table->list.count; i++) {
        const Descriptor each = fd_table_get(table, table->list.at[i].fd);
        if (!is_in_range(call, each.fd))
            continue;
        if (flags & RANGE_CLOSE_ON_EXEC && each.is_open == ANSWER_YES)
            set_on_exec(table, each.fd, true, now);
        else if (!(flags & RANGE_CLOSE_ON_EXEC) && each.since == call->start)
            fd_table_put(table, descriptor_without_file(each.fd, ANSWER_NO, now));
    }
}

static void control(FdTable *table, const TracedCall *call, int64_t result, int64_t now)
{
    const int32_t fd = argument(call, 'f', -1), command = argument(call, 'n', -1);
    if (call->kind->effect == EFFECT_FCNTL) {
        if (command == FCNTL_DUPLICATE || command == FCNTL_DUPLICATE_CLOSE_ON_EXEC)
            install(table, result, call->file, answer(command != FCNTL_DUPLICATE), now);
        else if (command == FCNTL_SET_FLAGS)
            set_on_exec(table, fd, argument(call, 'm', 0) & 1, now);
    } else if (command == IOCTL_KEEP_ON_EXEC || command == IOCTL_CLOSE_ON_EXEC) {
        set_on_exec(table, fd, command == IOCTL_CLOSE_ON_EXEC, now);
    } else if (result > 0) {
        doubt(table, now);
    }
}

/* Puts back what a call that changed nothing had given up. */
static void restore(FdTable *table, const TracedCall *call)
{
    if (fd_table_get(table, call->replaced.fd).since == call->start)
        fd_table_put(table, call->replaced);
}

static void succeed(const CallScene *scene, TracedCall *call, int64_t result, int64_t now)
{
    FdTable *table = &scene->files->table;
    switch (call->kind->effect) {
    case EFFECT_OPEN:
        call->file = call->file != NO_ID ? call->file : file_names_add(scene->names, NULL);
        install(table, result, call->file, closes_on_exec(call), now);
        break;
    case EFFECT_REPLACE:
    case EFFECT_DUPLICATE:
        if (call->kind->effect == EFFECT_REPLACE && result == argument(call, 'f', -1))
            restore(table, call);
        else
            install(table, result, call->file, closes_on_exec(call), now);
        break;
    case EFFECT_CREATE: create(scene, call, result, now); break;
    case EFFECT_CREATE_PAIR: create_pair(scene, call, now); break;
    case EFFECT_CLOSE_RANGE: close_range(scene->files, call, now); break;
    case EFFECT_FCNTL:
    case EFFECT_IOCTL: control(table, call, result, now); break;
    case EFFECT_CHANGE_DIRECTORY:
        install(table, WORKING_DIRECTORY, call->file, ANSWER_NO, now);
        break;
    case EFFECT_EXECUTE: fd_table_execute(table, now); break;
    case EFFECT_UNSHARE:
        if (argument(call, 'n', 0) & (SHARE_DIRECTORY_AND_FILES | NEW_MOUNTS_OR_USERS))
            part_ways(scene->files);
        break;
    case EFFECT_MAY_OPEN: doubt(table, now); break;
    default: break;
    }
}

void call_return(const CallScene *scene, TracedCall *call, int64_t result, int64_t now)
{
    FdTable *table = &scene->files->table;
    const CallEffect effect = call->kind->effect;
    call_abandon(scene, call);
    if (result >= 0 && call->file == NO_ID && argument(call, 'f', -1) >= 0)
        doubt(table, now); /* what was taken for closed is open */
    if (may_change_all(call))
        forget(table, now);
    if (result >= 0)
        succeed(scene, call, MIN(result, INT32_MAX), now);
    else if (effect == EFFECT_REPLACE || effect == EFFECT_CHANGE_DIRECTORY)
        restore(table, call);
    if (result == BAD_DESCRIPTOR)
        call->file = call->source = NO_ID;
}

/* A new task begins by returning from its parent's call, and a command from its exec. */
void call_return_unseen(const CallScene *scene, const SystemCall *kind, int64_t result, int64_t now)
{
    if (result < 0 || kind->effect == EFFECT_NONE || kind->effect == EFFECT_FORK)
        return;
    if (kind->effect == EFFECT_EXECUTE)
        fd_table_execute(&scene->files->table, now);
    else
        forget(&scene->files->table, now);
}

FdTable call_fork(OpenFiles *parent, const TracedCall *call, bool is_thread, int64_t now)
{
    const bool is_seen = call && call->kind->effect == EFFECT_FORK;
    const int32_t usual = is_thread ? SHARE_DIRECTORY_AND_FILES : 0;
    const int32_t flags = is_seen ? argument(call, 'n', usual) : usual;
    if ((flags & SHARE_DIRECTORY_AND_FILES) != usual)
        forget(&parent->table, INT64_MAX);
    FdTable table = { 0 };
    if (!is_thread) {
        table = fd_table_copy(&parent->table, is_seen ? call->start : 0, now);
        if (flags & SHARE_DIRECTORY_AND_FILES)
            forget(&table, INT64_MAX);
        if (parent->busy > 1)
            doubt(&table, now);
    }
    if (flags & CLONE_WITH_DESCRIPTOR || (!is_thread && (!is_seen || has(call, 'u'))))
        doubt(&parent->table, now);
    return table;
}
