#include "export/secrets.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/alloc.h"

typedef enum { KEY_UNSEEN, KEY_PLAIN, KEY_HOST, KEY_COMMAND, KEY_HASH, KEY_TASK } KeyKind;

static bool is_letter_or_digit(char byte)
{
    return (uint8_t)byte >= 0x80 || isalnum((uint8_t)byte);
}

static bool has_text(const Map *set, Text text)
{
    return set->used && map_get(set, text_hash(text), 0) != NO_ID;
}

/* ---- Keys ---- */

/* "args.Command_Line[2]" gives "commandline". */
static void add_bare_key(Buffer *bare, Text key)
{
    key = text_from(key, text_find_last(key, '.') + 1);
    key = text_head(key, text_find_char(key, '['));
    for (size_t i = 0; i < key.size; i++)
        if (is_letter_or_digit(key.at[i]))
            buffer_add_char(bare, (char)tolower((uint8_t)key.at[i]));
}

static KeyKind kind_of_key(Text key)
{
    Buffer buffer = { 0 };
    add_bare_key(&buffer, key);
    const Text bare = buffer_text(&buffer);
    KeyKind kind = KEY_PLAIN;
    if (text_is_among(bare, "host nodename machinename fqdn") || text_ends(bare, "hostname"))
        kind = KEY_HOST;
    else if (text_is_among(bare, "cmd command argv cwd cwdname") || text_ends(bare, "cmdline") ||
             text_ends(bare, "commandline") || text_ends(bare, "commandargs"))
        kind = KEY_COMMAND;
    else if (text_is_among(bare, "hhash cmdhash"))
        kind = KEY_HASH;
    else if (text_ends(bare, "comm") || text_find(bare, "process") != TEXT_NOT_FOUND ||
             text_find(bare, "thread") != TEXT_NOT_FOUND || text_ends(bare, "task"))
        kind = KEY_TASK;
    buffer_free(&buffer);
    return kind;
}

bool setting_is_public(Text key)
{
    Buffer bare = { 0 };
    add_bare_key(&bare, key);
    const bool is_public = text_is_among(
        buffer_text(&bare),
        "abi androidbuild androidbuildtype androidsdkversion androidversion architecture build "
        "channel collector cpu cpus debugbuild event features intervalms intervalus kernel "
        "kernelversion nativestacks originalformat period platform processor producer recorded "
        "recorder recorderversion revision schemaversion simpleperfversion system toolkit "
        "usablecpus version");
    buffer_free(&bare);
    return is_public;
}

bool secrets_cover_arg(Secrets *secrets, const Arg *arg)
{
    if (!secrets->keys.at[arg->key])
        secrets->keys.at[arg->key] = (uint8_t)kind_of_key(trace_text(secrets->trace, arg->key));
    const KeyKind kind = secrets->keys.at[arg->key];
    if (arg->type != ARG_STRING)
        return kind == KEY_HASH;
    if (kind == KEY_TASK && has_text(&secrets->strangers, arg->text))
        return true;
    return (kind != KEY_PLAIN && kind != KEY_TASK) || has_text(&secrets->commands, arg->text);
}

/* ---- Collecting ---- */

/* A container is often called after its program, whose name is told anyway. */
static bool is_common_knowledge(const Trace *trace, Text host)
{
    for (ObjectId id = 0; id < trace->objects.count; id++)
        if (text_equal(trace_text(trace, trace->objects.at[id].name), host))
            return true;
    return text_is(host, "localhost");
}

static void add_host_name(Secrets *secrets, Text name, uint32_t number)
{
    if (!name.size || has_text(&secrets->hosts, name) || is_common_knowledge(secrets->trace, name))
        return;
    map_put(&secrets->hosts, text_hash(name), 0, number);
    IdColumn *sizes = &secrets->host_sizes;
    size_t place = 0;
    while (place < sizes->count && sizes->at[place] > name.size)
        place++;
    if (place < sizes->count && sizes->at[place] == name.size)
        return;
    column_push(sizes, 0);
    memmove(sizes->at + place + 1, sizes->at + place,
            (sizes->count - 1 - place) * sizeof *sizes->at);
    sizes->at[place] = (uint32_t)name.size;
}

/* A host also goes by its name without the domain. */
static void add_host(Secrets *secrets, Text name, uint32_t *count)
{
    if (!name.size || has_text(&secrets->hosts, name))
        return;
    add_host_name(secrets, name, ++*count);
    if (!is_digit(name.at[0]))
        add_host_name(secrets, text_head(name, text_find_char(name, '.')), *count);
}

static void add_command(Secrets *secrets, Text command)
{
    if (text_find_char(command, ' ') != TEXT_NOT_FOUND)
        map_put(&secrets->commands, text_hash(command), 0, 0);
}

Secrets secrets_of(const Trace *trace)
{
    Secrets secrets = { .trace = trace };
    column_resize(&secrets.keys, trace_string_count(trace));
    uint32_t hosts = 0;
    for (HostId id = 0; id < trace->hosts.count; id++)
        add_host(&secrets, trace_text(trace, trace->hosts.at[id]), &hosts);
    for (size_t i = 0; i < trace->settings.count; i++) {
        const Setting *setting = &trace->settings.at[i];
        const KeyKind kind = kind_of_key(trace_text(trace, setting->key));
        if (kind == KEY_HOST)
            add_host(&secrets, trace_text(trace, setting->value), &hosts);
        else if (kind == KEY_COMMAND)
            add_command(&secrets, trace_text(trace, setting->value));
    }
    for (ProcessId id = 0; id < trace->processes.count; id++)
        add_command(&secrets, trace_text(trace, trace->processes.at[id].command));
    for (size_t i = 0; trace->inputs.count > 1 && i < trace->inputs.count; i++)
        secrets_add_stranger(&secrets, text_base_name(trace_text(trace, trace->inputs.at[i].path)));
    return secrets;
}

void secrets_free(Secrets *secrets)
{
    map_free(&secrets->hosts);
    map_free(&secrets->commands);
    map_free(&secrets->strangers);
    column_free(&secrets->host_sizes);
    column_free(&secrets->keys);
}

void secrets_add_stranger(Secrets *secrets, Text name)
{
    if (name.size)
        map_put(&secrets->strangers, text_hash(name), 0, 0);
}

void secrets_remove_stranger(Secrets *secrets, Text name)
{
    if (has_text(&secrets->strangers, name))
        map_remove(&secrets->strangers, text_hash(name), 0);
}

/* ---- Filters ---- */

/* Takes a host's name off the text, if that begins with one as a whole word. Gives its number. */
static uint32_t take_host(const Secrets *secrets, Text *text)
{
    for (size_t i = 0; i < secrets->host_sizes.count; i++) {
        const size_t size = secrets->host_sizes.at[i];
        if (size > text->size || (size < text->size && is_letter_or_digit(text->at[size])))
            continue;
        const uint32_t number = map_get(&secrets->hosts, text_hash(text_head(*text, size)), 0);
        if (number != NO_ID) {
            *text = text_from(*text, size);
            return number;
        }
    }
    return NO_ID;
}

void secrets_filter_text(const Secrets *secrets, Text text, Buffer *told)
{
    while (text.size && secrets->host_sizes.count) {
        const uint32_t host = take_host(secrets, &text);
        if (host != NO_ID) {
            buffer_printf(told, "host-%" PRIu32, host);
            continue;
        }
        size_t size = 1;
        while (size < text.size && is_letter_or_digit(text.at[size - 1]))
            size++;
        buffer_add(told, text_head(text, size));
        text = text_from(text, size);
    }
    buffer_add(told, text);
}

void secrets_filter_command(const Secrets *secrets, Text command, Buffer *told)
{
    secrets_filter_text(secrets, text_word(&command), told);
}

/* "Web Content" and "Renderer - Inbox" are mere names. */
static bool has_arguments(Text name)
{
    if (text_starts(name, "/") || text_starts(name, "./"))
        return true;
    for (text_word(&name); name.size;) {
        const Text word = text_word(&name);
        if (word.size > 1 && word.at[0] == '-' &&
            (word.at[1] == '-' || isalpha((uint8_t)word.at[1])))
            return true;
    }
    return false;
}

void secrets_filter_name(const Secrets *secrets, Text name, Buffer *told)
{
    (has_arguments(name) ? secrets_filter_command : secrets_filter_text)(secrets, name, told);
}

static bool is_path(Text word)
{
    return text_find_char(word, '/') != TEXT_NOT_FOUND && !text_is(word, "I/O");
}

void secrets_filter_message(const Secrets *secrets, Text message, Buffer *told)
{
    while (message.size) {
        size_t size = 0;
        while (size < message.size && !strchr(" ,:;()\"'`", message.at[size]))
            size++;
        const Text word = text_head(message, MAX(size, 1));
        if (is_path(word) || has_text(&secrets->strangers, word))
            buffer_add(told, TEXT(LEFT_OUT));
        else
            secrets_filter_text(secrets, word, told);
        message = text_from(message, word.size);
    }
}
