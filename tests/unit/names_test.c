/* How long names give way. */
#include "support/unit.h"

#include "symbols/names.h"

static void check(const char *name, size_t width, const char *expected)
{
    Buffer shortened = { 0 };
    name_shorten(&shortened, text_of(name), width, "…");
    assert_string_equal(buffer_string(&shortened), expected);
    buffer_free(&shortened);
}

TEST(template_arguments_go_first_then_parameters_then_scopes)
{
    const char *name = "geo::Grid<float, 96>::scale(double, double)";
    check(name, 50, name);
    check(name, 40, "geo::Grid<…>::scale(double, double)");
    check(name, 20, "geo::Grid<…>::scale");
    check(name, 15, "…Grid::scale");
}

TEST(the_signs_of_operators_are_no_brackets)
{
    check("std::operator+<char, std::allocator<char> >", 25, "std::operator+<…>");
    check("std::operator==<char, std::allocator<char> >", 25, "std::operator==<…>");
    check("std::operator<< <char, std::allocator<char> >", 25, "std::operator<< <…>");
    check("Box<unsigned long, 4>::operator<=>(int)", 25, "Box<…>::operator<=>(int)");
    check("Box<unsigned long, 4>::operator->()", 25, "Box<…>::operator->()");
}

TEST(a_closure_keeps_the_function_that_it_is_in)
{
    check("shop::basket::rank::{{closure}}::{{closure}}", 16, "…rank::{…}::{…}");
    check("shop::Basket::sort()::{lambda(int, int)#1}::operator()(int, int) const", 26,
          "…sort()::{…}::operator()");
    check("example.com/shop/basket.Rank.func1", 12, "…Rank.func1");
    check("example.com/btree.(*node).iterate", 17, "…(*node).iterate");
}

TEST(a_rust_method_keeps_its_type_and_loses_its_hash)
{
    check("<core::str::Bytes as core::iter::Iterator>::next", 14, "…Bytes::next");
    check("shop::basket::rank::h9629b61700da8d48", 20, "shop::basket::rank");
}

TEST(scopes_that_were_written_come_before_marks)
{
    check("com.example.shop.Basket.<init>", 15, "…Basket.<init>");
    check("(anonymous namespace)::Sorter::run()", 20, "Sorter::run");
    check("std::vector<int, Pool>::emplace_back<int const&>", 21, "…vector::emplace_back");
    check("std::__cxx11::basic_string<char>::basic_string<Pool>", 21, "std::basic_string()");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(template_arguments_go_first_then_parameters_then_scopes),
        cmocka_unit_test(the_signs_of_operators_are_no_brackets),
        cmocka_unit_test(a_closure_keeps_the_function_that_it_is_in),
        cmocka_unit_test(a_rust_method_keeps_its_type_and_loses_its_hash),
        cmocka_unit_test(scopes_that_were_written_come_before_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
