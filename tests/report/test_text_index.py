from hypothesis import given
from hypothesis import strategies as st

from gitops_guard.report.text_index import TextIndex


@given(st.sets(st.text("ab", min_size=2, max_size=8), max_size=20), st.text("ab-", max_size=30), st.booleans())
def test_the_index_finds_the_same_texts_as_a_plain_search(texts, text, with_many):
    texts |= {f"other-{number}" for number in range(100 * with_many)}
    expected = sorted((each for each in texts if each in text), key=lambda each: (-len(each), each))
    assert TextIndex(texts).found_in(text) == expected
