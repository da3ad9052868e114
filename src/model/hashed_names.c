#include "model/hashed_names.h"

#include "base/alloc.h"

void builder_define_hash(Builder *builder, StringId hash, uint16_t kind, StringId text)
{
    column_push(&builder->trace->hashed_names, (HashedName){ hash, text, kind, false, false });
}

StringId builder_await_hash(Builder *builder, StringId hash, uint16_t kind, bool names_host)
{
    /* It is a string so that it survives builder_absorb. No path or name begins with a NUL. */
    Buffer text = { 0 };
    buffer_add_char(&text, '\0');
    buffer_printf(&text, "%u %.*s", kind, TEXT_ARG(builder_text(builder, hash)));
    const StringId stand_in = builder_string(builder, buffer_text(&text));
    buffer_free(&text);
    column_push(&builder->trace->hashed_names,
                (HashedName){ hash, stand_in, kind, true, names_host });
    return stand_in;
}

/* (hash, kind) -> its string, or 0 if hashes collide. */
static Map agreed_definitions(const Trace *trace)
{
    Map definitions = { 0 };
    for (size_t i = 0; i < trace->hashed_names.count; i++) {
        const HashedName *name = &trace->hashed_names.at[i];
        const StringId earlier = map_get(&definitions, name->hash, name->kind);
        if (!name->is_awaited)
            map_put(&definitions, name->hash, name->kind,
                    earlier == NO_ID || earlier == name->text ? name->text : 0);
    }
    return definitions;
}

static void resolve_awaited(Builder *builder)
{
    Trace *trace = builder->trace;
    Map definitions = agreed_definitions(trace), hosts = { 0 };
    StringId *replacements = ALLOC(StringId, string_pool_count(builder->strings));
    for (size_t i = 0; i < trace->hashed_names.count; i++) {
        const HashedName *name = &trace->hashed_names.at[i];
        const StringId text = map_get(&definitions, name->hash, name->kind);
        if (name->is_awaited)
            replacements[name->text] = text ? text : NO_ID;
        if (name->names_host && text && text != NO_ID)
            map_put(&hosts, name->hash, 0, text);
    }
    for (size_t i = 0; i < trace->slices.args.count; i++)
        args_replace_strings(trace, trace->slices.args.at[i], replacements);
    for (size_t i = 0; i < trace->call_sums.count; i++)
        args_replace_strings(trace, trace->call_sums.at[i].args, replacements);
    for (size_t i = 0; i < trace->hosts.count; i++) {
        const StringId name = map_get(&hosts, trace->hosts.at[i], 0);
        if (name != NO_ID)
            trace->hosts.at[i] = name;
    }
    free(replacements);
    map_free(&definitions);
    map_free(&hosts);
}

void builder_resolve_hashes(Builder *builder)
{
    Trace *trace = builder->trace;
    bool any_awaited = false;
    for (size_t i = 0; i < trace->hashed_names.count; i++)
        any_awaited |= trace->hashed_names.at[i].is_awaited;
    if (any_awaited)
        resolve_awaited(builder);
    column_free(&trace->hashed_names);
}
