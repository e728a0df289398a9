import pytest

from gazeline.elements.texts import broken_token, differ_in_figures


@pytest.mark.parametrize(
    ("before", "after", "token"),
    [
        ("$129.00", "$NaN.00", "NaN"),
        ("Hello, Ada", "Hello, undefined", "undefined"),
        ("Size: M", "Size: [object Object]", "[object Object]"),
        ("", "{{ product.name }}", "{{ product.name }}"),
        ("Café", "CafÃ©", "Ã©"),
        ("", "The result is undefined if the list is empty.", None),
        ("NaN is a float", "NaN is a float too", None),
        ("", "Nancy bakes nan, annulled in Nantes", None),
    ],
)
def test_broken_text_is_told_from_prose(before, after, token):
    assert broken_token(before, after) == token


@pytest.mark.parametrize(
    ("before", "after", "is_figures"),
    [
        ("Monday, 4 January 2027", "Tuesday, 2 February 2027", True),
        ("1 review", "1,204 reviews", True),
        ("an hour ago", "3 days ago", True),
        ("$129.00", "$12.90", False),
        ("In stock", "Out of stock", False),
    ],
)
def test_dates_and_counters_are_told_from_other_words(before, after, is_figures):
    assert differ_in_figures(before, after) == is_figures
