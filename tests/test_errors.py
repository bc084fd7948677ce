import pytest

from sameas import Clusterer, SameasError


@pytest.mark.parametrize("password", ["secret", "se cret", "se: cret", "s@e cret"])
def test_an_address_that_is_taken_for_a_file_shows_no_password(password):
    with pytest.raises(SameasError) as raised:
        Clusterer(f"postgresql://user:{password}@host/shop")
    assert "cret" not in str(raised.value) and "@host" in str(raised.value)


def test_a_port_is_not_taken_for_a_password():
    message = "postgresql://host:5432/shop: the id 'a@example.org' comes twice."
    assert str(SameasError(message)) == message
