import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge_navigator.domain.blocks import join_cells, split_cells
from knowledge_navigator.domain.language import is_english
from knowledge_navigator.domain.names import codes_in, names_in
from knowledge_navigator.domain.sentences import sentence_ranges, sentences_of
from knowledge_navigator.domain.terms import index_terms, terms_of


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Okafor met J. R. Bell at 3.30 p.m. on Friday.", "It rained."],
        ["See Fig. 4 and No. 12.", "Was it enough?", '"Yes."', "They left."],
        ["It was sold to Marlow Inc.", "The price was secret."],
        ["退货需要收据。", "运费自理！", "可以吗？"],
        ["受付は九時に開きます。", "日曜は休みです。"],
    ],
)
def test_sentences_are_split_where_a_reader_would(sentences):
    assert sentences_of((" " if sentences[0].isascii() else "").join(sentences)) == sentences


@given(st.text(alphabet="ab C.?!。\"') \n1"))
def test_sentences_lose_nothing_but_white_space(text):
    assert "".join("".join(text[a:b] for a, b in sentence_ranges(text)).split()) == "".join(text.split())


@given(st.text())
def test_no_term_holds_white_space(text):
    assert all(term.split() == [term] for term in index_terms(text))


@pytest.mark.parametrize("written", ["ERR-4012", "err_4012", "Err4012", "ERR 4012", "err:4012"])
def test_a_code_is_one_term_however_it_is_written(written):
    assert "err4012" in index_terms(f"It stops with {written}.")
    assert list(codes_in(f"What is {written}?")) == ["err4012"]


def test_dates_and_amounts_are_no_codes():
    assert codes_in("In FY2023, by mid-1990, about 4012 people paid USD 1,500.50") == {}


def test_accents_case_and_endings_do_not_matter():
    assert terms_of("Zoë's CAFÉS") == terms_of("zoe cafe")


def test_names_are_runs_of_capitals():
    assert names_in("Later the Bank of Ghana hired Ama Owusu in March.") == ["Bank of Ghana", "Ama Owusu"]


@given(st.lists(st.text(alphabet="a| "), min_size=1))
def test_a_row_keeps_its_number_of_cells(cells):
    assert len(split_cells(join_cells(cells))) == len(cells)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("vpn token reset", True),
        ("Who directed La La Land in the end?", True),
        ("Wie lange dauert die Lieferung nach Wien?", False),
        ("Сколько стоит доставка?", False),
    ],
)
def test_english_is_told_from_other_languages(text, expected):
    assert is_english(text) is expected
