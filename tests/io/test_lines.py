import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid.errors import InputError
from unbraid.io.text.lines import read_blocks

MARKS = {"utf-8": b"", "utf-8-sig": b"", "utf-16-le": codecs.BOM_UTF16_LE}


@settings(max_examples=200)
@given(st.text("aaaab\n\r\té€"), st.sampled_from(list(MARKS)), st.integers(1, 6))
def test_blocks_of_any_size_are_whole_lines_of_the_text(tmp_path_factory, text, encoding, size):
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(MARKS[encoding] + text.encode(encoding))
    blocks = list(read_blocks(path, size))
    assert b"".join(blocks).decode() == text.replace("\r\n", "\n").replace("\r", "\n")
    assert all(block.endswith(b"\n") for block in blocks[:-1])


@pytest.mark.parametrize("data", [b"abc\xc3abcd\xa9bcd", b"abcdabcdabc\xc3"])
def test_half_a_character_at_the_end_of_a_block_is_refused(tmp_path, data):
    (path := tmp_path / "lines.txt").write_bytes(data)
    with pytest.raises(InputError, match="not UTF-8"):
        list(read_blocks(path, 4))
