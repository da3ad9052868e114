/* A glyph and a role of the theme for each state. */
#include "ui/widgets/state_look.h"

typedef struct {
    uint32_t glyph;
    Role role;
} Look;

static const Look THREAD_LOOKS[] = {
    [STATE_RUNNING] = { U'━', ROLE_RUNNING },   [STATE_RUNNABLE] = { U'┄', ROLE_RUNNABLE },
    [STATE_SLEEPING] = { U'·', ROLE_SLEEPING }, [STATE_BLOCKED] = { U'×', ROLE_BLOCKED },
    [STATE_GONE] = { ' ', ROLE_FAINT },
};

static const Look SAMPLE_LOOKS[SAMPLE_STATE_COUNT] = {
    [SAMPLE_USER] = { U'━', ROLE_RUNNING },         [SAMPLE_KERNEL] = { U'▒', ROLE_KERNEL },
    [SAMPLE_HYPERVISOR] = { U'▒', ROLE_WARM },      [SAMPLE_GUEST_KERNEL] = { U'▒', ROLE_WARM },
    [SAMPLE_GUEST_USER] = { U'━', ROLE_WARM },      [SAMPLE_TRAP] = { U'▒', ROLE_WARM },
    [SAMPLE_TEXT_FAULT] = { U'×', ROLE_BLOCKED },   [SAMPLE_DATA_FAULT] = { U'×', ROLE_BLOCKED },
    [SAMPLE_KERNEL_FAULT] = { U'×', ROLE_BLOCKED }, [SAMPLE_LOCK] = { U'×', ROLE_WORSE },
    [SAMPLE_SLEEP] = { U'·', ROLE_SLEEPING },       [SAMPLE_CPU_WAIT] = { U'┄', ROLE_RUNNABLE },
    [SAMPLE_STOPPED] = { U'·', ROLE_WARM },         [SAMPLE_WAIT] = { U'╍', ROLE_SLEEPING },
    [SAMPLE_TIMED] = { U'━', ROLE_RUNNING },
};

static StateLook look_in(const Theme *theme, Look look)
{
    const uint32_t brief = look.glyph == U'━' ? U'╸' : look.glyph == U'┄' ? U'╴' : look.glyph;
    return (StateLook){ look.glyph, brief, theme->styles[look.role] };
}

StateLook state_look(const Theme *theme, StateClass which)
{
    return look_in(theme, THREAD_LOOKS[which]);
}

StateLook state_look_of_sample(const Theme *theme, SampleState state)
{
    return look_in(theme, SAMPLE_LOOKS[state]);
}
