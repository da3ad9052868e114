/* The screens: which panes each has, and where. */
#include "ui/shell/layout.h"

/* clang-format off */
#define PANE(weight, name) { LAYOUT_PANE, weight, &name##_pane, NULL }
#define ROWS(weight, ...) { LAYOUT_ROWS, weight, NULL, (const Layout[]){ __VA_ARGS__, { 0 } } }
#define COLUMNS(weight, ...) { LAYOUT_COLUMNS, weight, NULL, (const Layout[]){ __VA_ARGS__, { 0 } } }

#define STRIP PANE(21, strip)
#define NEIGHBOURS(weight) COLUMNS(weight, PANE(50, callers), PANE(50, callees))

static const Screen SCREENS[SCREEN_COUNT] = {
    [SCREEN_PROFILE] = {
        "Profile", ACTION_SCREEN_PROFILE, &tree_pane, .shows_findings = true,
        .narrow = ROWS(1, STRIP,
                          COLUMNS(47, PANE(68, tree), ROWS(32, PANE(40, callers), PANE(60, callees))),
                          PANE(32, source)),
        .wide = ROWS(1, STRIP,
                        COLUMNS(79, ROWS(48, PANE(75, tree), NEIGHBOURS(25)),
                                    ROWS(52, PANE(75, source), PANE(25, details)))),
    },
    [SCREEN_FUNCTIONS] = {
        "Functions", ACTION_SCREEN_FUNCTIONS, &functions_pane,
        .narrow = ROWS(1, PANE(16, strip), PANE(50, functions), NEIGHBOURS(18), PANE(17, details)),
        .wide = ROWS(1, STRIP,
                        COLUMNS(79, ROWS(55, PANE(75, functions), NEIGHBOURS(25)),
                                    ROWS(45, PANE(75, source), PANE(25, details)))),
    },
    [SCREEN_FLAME] = {
        "Flame", ACTION_SCREEN_FLAME, &flame_pane,
        .narrow = ROWS(1, STRIP, PANE(55, flame), PANE(24, flame_table)),
        .wide = ROWS(1, STRIP, COLUMNS(79, PANE(70, flame),
                                           ROWS(30, PANE(65, flame_table), PANE(35, details)))),
    },
    [SCREEN_TIMELINE] = {
        "Timeline", ACTION_SCREEN_TIMELINE, &timeline_pane, .shows_findings = true,
        .narrow = ROWS(1, PANE(77, timeline), PANE(23, event)),
    },
    [SCREEN_THREADS] = {
        "Threads", ACTION_SCREEN_THREADS, &threads_pane, .shows_findings = true,
        .narrow = ROWS(1, STRIP, PANE(26, launches), PANE(26, frames),
                          PANE(26, threads), PANE(20, processes), PANE(18, breakdown),
                          PANE(64, gpu), PANE(30, slices), PANE(64, io)),
    },
    [SCREEN_SOURCE] = {
        "Source", ACTION_SCREEN_SOURCE, &source_pane,
        .narrow = ROWS(1, PANE(16, strip), PANE(50, source), PANE(50, disassembly)),
        .wide = ROWS(1, STRIP, COLUMNS(65, PANE(50, source), PANE(50, disassembly)), NEIGHBOURS(14)),
    },
    [SCREEN_INFO] = {
        "Info", ACTION_SCREEN_INFO, &overview_pane,
        .narrow = ROWS(1, PANE(28, overview), PANE(44, selection), PANE(28, recording)),
        .wide = ROWS(1, STRIP, COLUMNS(79, ROWS(50, PANE(45, overview), PANE(55, selection)),
                                           PANE(50, recording))),
    },
    [SCREEN_FINDINGS] = {
        "Findings", ACTION_SCREEN_FINDINGS, &findings_pane,
        .narrow = ROWS(1, PANE(100, findings)),
    },
    [SCREEN_SQL] = {
        "SQL", ACTION_SCREEN_SQL, &sql_pane,
        .narrow = ROWS(1, PANE(100, sql)),
    },
    [SCREEN_WHY] = {
        "Why", ACTION_WHY, &why_pane,
        .narrow = ROWS(1, PANE(100, why)),
    },
    [SCREEN_REPORT] = {
        "Report", ACTION_SCREEN_REPORT, &report_pane,
        .narrow = ROWS(1, STRIP, PANE(79, report)),
    },
};
/* clang-format on */

const Screen *screen_get(ScreenId id)
{
    return &SCREENS[id];
}

Spot screens_spot_of(Evidence evidence)
{
    static const Spot SPOTS[] = {
        [EVIDENCE_CALLS] = { SCREEN_PROFILE, &tree_pane },
        [EVIDENCE_TIME] = { SCREEN_TIMELINE, &timeline_pane },
        [EVIDENCE_THREADS] = { SCREEN_THREADS, &threads_pane },
        [EVIDENCE_IO] = { SCREEN_THREADS, &io_pane },
        [EVIDENCE_RECORDING] = { SCREEN_INFO, &recording_pane },
    };
    return SPOTS[evidence];
}

static const PaneType *find_taker(const Layout *layout, Action action)
{
    if (layout->pane)
        return pane_action(layout->pane, action).everywhere ? layout->pane : NULL;
    const PaneType *taker = NULL;
    for (const Layout *child = layout->children; !taker && child->kind; child++)
        taker = find_taker(child, action);
    return taker;
}

const PaneType *screens_find_taker(Action action)
{
    const PaneType *taker = NULL;
    for (ScreenId id = 0; !taker && id < SCREEN_COUNT; id++)
        taker = find_taker(&SCREENS[id].narrow, action);
    return taker;
}
