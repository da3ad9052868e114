/* The config file and the breadcrumbs. */
#include "support/unit.h"
#include "ui/config.h"
#include "ui/shell/crumbs.h"

TEST(a_wrong_line_is_named_and_the_rest_applies)
{
    Config config;
    config_init(&config, 256);
    config_parse(&config,
                 TEXT("\xEF\xBB\xBF# comment\r\n"
                      "bind j up\r\n"
                      "bind k down sideways\n"
                      "style cursor red on 17 bold\n"
                      "style mark mauve\n"
                      "\n"
                      "function 40 operator new*\n"
                      "set mouse off"),
                 "config");
    assert_string_equal(buffer_string(&config.problems),
                        "config:3: 'sideways' is no action\n"
                        "config:5: 'mauve' is no colour: use a name such as red, or 0 to 255\n");
    assert_int_equal(keymap_next(&config.keymap, 'j', ACTION_NONE), ACTION_UP);
    assert_int_equal(keymap_next(&config.keymap, 'j', ACTION_UP), ACTION_NONE);
    assert_int_equal(keymap_next(&config.keymap, 'k', ACTION_NONE), ACTION_UP);
    const Style cursor = config.theme.styles[ROLE_CURSOR];
    assert_true(cursor.ink == 1 && cursor.paper == 17 && cursor.attributes == STYLE_BOLD);
    assert_int_equal(config_function_colour(&config, TEXT("operator new(unsigned long)")), 40);
    assert_int_equal(config_function_colour(&config, TEXT("main")), DEFAULT_COLOUR);
    assert_false(config.mouse);
    config_free(&config);
}

static Selection with_focus(const Crumbs *crumbs, const char *name)
{
    Selection selection = selection_copy(crumbs_top(crumbs));
    selection_add_name(&selection, STEP_FOCUS, text_of(name));
    return selection;
}

TEST(undo_takes_back_steps_but_not_the_way_they_are_shown)
{
    Crumbs crumbs;
    crumbs_init(&crumbs, &(Selection){ 0 });
    crumbs_push(&crumbs, with_focus(&crumbs, "a"));
    Selection inverted = selection_copy(crumbs_top(&crumbs));
    inverted.invert = true;
    crumbs_push(&crumbs, inverted);

    assert_true(crumbs_undo(&crumbs));
    assert_true(crumbs_top(&crumbs)->invert && !crumbs_top(&crumbs)->steps.count);
    assert_false(crumbs_undo(&crumbs));
    assert_true(crumbs_redo(&crumbs));
    assert_int_equal(crumbs_top(&crumbs)->steps.count, 1);
    crumbs_free(&crumbs);
}

TEST(a_preview_is_replaced_dropped_or_kept)
{
    Crumbs crumbs;
    crumbs_init(&crumbs, &(Selection){ 0 });
    crumbs_preview(&crumbs, with_focus(&crumbs, "a"));
    assert_true(crumbs_undo(&crumbs) && !crumbs_shown(&crumbs)->steps.count);
    crumbs_preview(&crumbs, with_focus(&crumbs, "b"));
    crumbs_preview(&crumbs, with_focus(&crumbs, "c"));
    assert_true(crumbs_end_preview(&crumbs, true));
    assert_int_equal(crumbs_top(&crumbs)->steps.count, 1);
    assert_string_equal(crumbs_top(&crumbs)->steps.at[0].value, "c");
    crumbs_free(&crumbs);
}

static void undo_takes_back_a_metric_that_a_finding_chose(void **state)
{
    (void)state;
    Crumbs crumbs;
    crumbs_init(&crumbs, &(Selection){ 0 });
    Selection chosen = { 0 };
    selection_set_metric(&chosen, "off-cpu");
    crumbs_push_choice(&crumbs, chosen);
    crumbs_push(&crumbs, with_focus(&crumbs, "a"));

    assert_true(crumbs_undo(&crumbs) && crumbs_top(&crumbs)->metrics.count == 1);
    assert_true(crumbs_undo(&crumbs) && crumbs_top(&crumbs)->metrics.count == 0);
    assert_true(crumbs_redo(&crumbs));
    assert_string_equal(crumbs_top(&crumbs)->metrics.at[0].name, "off-cpu");
    crumbs_free(&crumbs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_line_is_named_and_the_rest_applies),
        cmocka_unit_test(undo_takes_back_steps_but_not_the_way_they_are_shown),
        cmocka_unit_test(undo_takes_back_a_metric_that_a_finding_chose),
        cmocka_unit_test(a_preview_is_replaced_dropped_or_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
