import pytest
from hypothesis import given
from hypothesis import strategies as st

from palmgate.access.cards import Card, WiegandError, decode
from palmgate.access.people import clean_card


def test_known_vectors():
    assert decode("00101101000000001010001000") == Card(90, 324)
    assert Card(90, 324).bits(26) == "00101101000000001010001000"
    assert Card(1, 3).bits(34) == "1" + "0" * 15 + "1" + "0" * 14 + "11" + "1"


@given(st.sampled_from([26, 34]), st.integers(0, 255), st.integers(0, 65_535), st.integers(0, 25))
def test_a_card_comes_back_whole_and_a_wrong_bit_shows(length, facility, number, wrong):
    bits = Card(facility, number).bits(length)
    assert decode(bits) == Card(facility, number)
    flipped = bits[:wrong] + "10"[int(bits[wrong])] + bits[wrong + 1 :]
    for damaged in (flipped, bits[:wrong] + bits[wrong + 1 :], bits + "0"):
        with pytest.raises(WiegandError):
            decode(damaged)


def test_a_card_that_does_not_fit_is_not_cut_short():
    assert Card(256, 1).bits(26) is Card(1, 65_536).bits(26) is Card(0, 65_536).bits(34) is None


def test_keys_of_four_and_eight_bits():
    assert [decode(bits) for bits in ("0101", "1010", "10100101", "01001011")] == [*"5*5#"]
    for bits in ("1111", "00000101"):
        with pytest.raises(WiegandError):
            decode(bits)


def test_facility_and_number_stay_apart():
    typed = " 090 : 00324", "9:0324", "0090324"
    assert list(map(clean_card, typed)) == ["90:324", "9:324", "0090324"]
