/* The free text of an excerpt: names, arguments, settings and warnings, less their secrets. */
#include "export/excerpt_state.h"

#include "base/alloc.h"

typedef struct {
    const Trace *from;
    Trace *to;
    Secrets secrets;
    Buffer told;
    ByteColumn packed;
} Censor;

static bool is_changed(Censor *self, SecretFilter *filter, Text text)
{
    buffer_cut(&self->told, 0);
    filter(&self->secrets, text, &self->told);
    return !text_equal(buffer_text(&self->told), text);
}

static StringId filtered(Censor *self, SecretFilter *filter, StringId id)
{
    return is_changed(self, filter, trace_text(self->from, id))
               ? excerpt_add_string(self->to, buffer_text(&self->told))
               : id;
}

static void name_tasks(Censor *self, const Trace *trace, void (*note)(Secrets *, Text))
{
    for (ProcessId id = 0; id < trace->processes.count; id++)
        note(&self->secrets, trace_text(trace, trace->processes.at[id].name));
    for (ThreadId id = 0; id < trace->threads.count; id++)
        note(&self->secrets, trace_text(trace, trace->threads.at[id].name));
}

static void filter_tasks(Censor *self)
{
    Trace *to = self->to;
    for (HostId id = 0; id < to->hosts.count; id++) {
        const StringId name = filtered(self, secrets_filter_text, to->hosts.at[id]);
        to->hosts.at[id] = name == to->hosts.at[id] ? 0 : name;
    }
    for (ProcessId id = 0; id < to->processes.count; id++) {
        Process *process = &to->processes.at[id];
        process->name = filtered(self, secrets_filter_name, process->name);
        process->alias = filtered(self, secrets_filter_name, process->alias);
        process->command = filtered(self, secrets_filter_command, process->command);
        process->label = 0;
    }
    for (ThreadId id = 0; id < to->threads.count; id++)
        to->threads.at[id].name = filtered(self, secrets_filter_name, to->threads.at[id].name);
    for (TrackId id = 0; id < to->tracks.count; id++)
        to->tracks.at[id].name = filtered(self, secrets_filter_text, to->tracks.at[id].name);
    for (size_t i = 0; i < to->logs.count; i++)
        to->logs.at[i].message = filtered(self, secrets_filter_text, to->logs.at[i].message);
}

/* Packs what may be told of an argument. False if that is not all of it. */
static bool pack_arg(Censor *self, const Arg *arg)
{
    if (secrets_cover_arg(&self->secrets, arg))
        return false;
    if (arg->type == ARG_STRING) {
        const bool is_whole = !is_changed(self, secrets_filter_text, arg->text);
        args_put_text(&self->packed, arg->key, buffer_text(&self->told));
        return is_whole;
    }
    if (arg->type == ARG_NULL)
        args_put_null(&self->packed, arg->key);
    else if (arg->type == ARG_REAL)
        args_put_real(&self->packed, arg->key, arg->real);
    else
        args_put_number(&self->packed, arg->key, arg->type, arg->integer);
    return true;
}

static ArgsId filtered_args(Censor *self, ArgsId args)
{
    ArgReader reader = args_open(self->from, args);
    bool is_whole = true;
    self->packed.count = 0;
    for (Arg arg; args && args_next(&reader, &arg);)
        is_whole &= pack_arg(self, &arg);
    if (is_whole || !self->packed.count)
        return is_whole ? args : 0;
    const size_t id = self->to->args.count / ARGS_ALIGNMENT;
    if (id >= NO_ID)
        exhausted("the selection has too many arguments");
    args_end(&self->packed);
    column_append(&self->to->args, self->packed.at, self->packed.count);
    return (ArgsId)id;
}

static void filter_args(Censor *self)
{
    for (TraceTable table = 0; table < TRACE_TABLE_COUNT; table++) {
        EACH_COLUMN (column, table) {
            const size_t count = stored_column(self->to, column)->count;
            for (size_t row = 0; column->type == HOLDS_ARGS && row < count; row++) {
                ArgsId *args = stored_cell(self->to, column, row);
                *args = filtered_args(self, *args);
            }
        }
    }
}

/* No input is listed, so a setting that several have is told once. */
static void copy_settings(Censor *self)
{
    Map seen = { 0 };
    for (size_t i = 0; i < self->from->settings.count; i++) {
        const Setting setting = self->from->settings.at[i];
        if (!setting_is_public(trace_text(self->from, setting.key)) ||
            map_get(&seen, setting.key, setting.value) != NO_ID)
            continue;
        map_put(&seen, setting.key, setting.value, 0);
        const StringId value = filtered(self, secrets_filter_text, setting.value);
        column_push(&self->to->settings, (Setting){ 0, setting.key, value });
    }
    map_free(&seen);
}

static void copy_warnings(Censor *self)
{
    for (size_t i = 0; i < self->from->warnings.count; i++) {
        Warning warning = self->from->warnings.at[i];
        warning.message = filtered(self, secrets_filter_message, warning.message);
        column_push(&self->to->warnings, warning);
    }
}

void excerpt_texts(Excerpting *excerpting)
{
    Censor self = { excerpting->from, excerpting->to, .secrets = secrets_of(excerpting->from) };
    name_tasks(&self, self.from, secrets_add_stranger);
    name_tasks(&self, self.to, secrets_remove_stranger);
    filter_tasks(&self);
    filter_args(&self);
    copy_settings(&self);
    copy_warnings(&self);
    secrets_free(&self.secrets);
    buffer_free(&self.told);
    column_free(&self.packed);
}
