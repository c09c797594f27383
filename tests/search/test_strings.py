import msgspec
import pytest

from wakeline.kernels.search.strings import Strings


@pytest.mark.parametrize("given", [[], [""], ["read", "", "naïve", "読む", "\U0001d465", "file"]])
def test_stored_strings_come_back_one_by_one_and_all_together(given):
    loaded = msgspec.msgpack.decode(msgspec.msgpack.encode(Strings.of(given)), type=Strings)
    assert [loaded[number] for number in range(len(given))] == loaded.all() == given
