/* Sorting, layout and the spelling of numbers. */
#include "support/unit.h"

#include "base/alloc.h"
#include "base/utf8.h"
#include "model/units.h"
#include "report/table/table.h"

static Table *random_table(uint64_t seed, size_t rows)
{
    static const TableColumn columns[] = {
        { "change", "Change", CELL_CHANGE, .unit = UNIT_BYTES },
        { "share", "%", CELL_SHARE, .flags = COLUMN_OPTIONAL },
        { "name", "Name", .type = CELL_TEXT },
        { "path", "Path", .type = CELL_PATH },
    };
    const Text text = TEXT("a long\tname with 漢字 in it, and \033[1m an escape");
    Table *table = table_new(NULL, NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t row = 0; row < rows; row++)
        table_add_row(
            table, (Cell[]){ INTEGER_CELL((int64_t)random_below(&seed, 41) - 20),
                             row % 5 ? REAL_CELL((double)random_below(&seed, 9) / 8) : MISSING_CELL,
                             TEXT_CELL(text_head(text, random_below(&seed, 60))),
                             TEXT_CELL(text_from(text, random_below(&seed, 60))) });
    return table;
}

TEST(the_top_rows_are_the_start_of_a_full_sort)
{
    Table *all = random_table(1, 500), *top = random_table(1, 500);
    for (size_t column = 0; column < all->columns.count; column++) {
        for (size_t count = 1; count < 600; count *= 3) {
            table_sort(all, column, count % 9 == 0);
            table_sort_top(top, column, count % 9 == 0, count);
            assert_int_equal(table_position_count(top), count);
            assert_memory_equal(top->order.at, all->order.at, count * sizeof *top->order.at);
        }
    }
    table_sort(all, 0, false);
    assert_int_equal(table_cell(all, table_row(all, 0), 0).integer, 20);
    assert_int_equal(table_cell(all, table_row(all, 499), 0).integer, 0);
    table_sort(all, 1, true);
    assert_true(table_cell(all, table_row(all, 499), 1).missing);
    table_free(all);
    table_free(top);
}

TEST(rows_fit_any_width)
{
    Table *table = random_table(2, 40);
    Buffer text = { 0 };
    for (size_t width = 0; width < 140; width++) {
        size_t widths[4], sum = 0;
        table_layout(table, 0, table->row_count, width, widths);
        for (size_t column = 0; column < COUNT_OF(widths); column++) {
            sum += widths[column] + (sum && widths[column] ? TABLE_GAP : 0);
            for (size_t row = 0; widths[column] && row < table->row_count; row++) {
                buffer_cut(&text, 0);
                table_format(table, row, column, widths[column], row % 2, &text);
                assert_true(utf8_width(buffer_text(&text)) <= widths[column]);
                assert_null(strpbrk(buffer_string(&text), "\t\033"));
            }
        }
        assert_true(sum <= width);
    }
    buffer_free(&text);
    table_free(table);
}

TEST(numbers_have_three_digits)
{
    assert_string_equal(units_duration(999).text, "999 ns");
    assert_string_equal(units_duration(702400000).text, "702 ms");
    assert_string_equal(units_duration(999600000).text, "1.00 s");
    assert_string_equal(units_duration(-91000000).text, "-91.0 ms");
    assert_string_equal(units_duration(INT64_C(5400000000000)).text, "1.50 h");
    assert_string_equal(units_bytes(3670016).text, "3.50 MiB");
    assert_string_equal(units_count(-123456).text, "-123,456");
    assert_string_equal(units_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(units_short_count(1250000000).text, "1.25 G");
    assert_string_equal(units_change(5, UNIT_COUNT).text, "+5");
    assert_string_equal(units_percent(0.653).text, "65.3%");
    assert_string_equal(units_time(INT64_C(12354123456), 500000).text, "12.3541s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_top_rows_are_the_start_of_a_full_sort),
        cmocka_unit_test(rows_fit_any_width),
        cmocka_unit_test(numbers_have_three_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
