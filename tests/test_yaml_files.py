import pydantic
import pytest

from wakeline.errors import WakelineError
from wakeline.workspace.yaml_files import YamlFile


class Item(pydantic.BaseModel, extra="forbid"):
    id: str
    tries: int = 1


class Plan(pydantic.BaseModel, extra="forbid"):
    items: list[Item]


def read(tmp_path, data):
    (tmp_path / "plan.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    return YamlFile(tmp_path / "plan.yaml").read(Plan)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_stays_text_however_the_file_was_saved(tmp_path, encoding):
    text = "items:\r\n  - &a {id: no, tries: 2}\r\n\r\n  - {<<: *a, id: 1.10}\r\n  - id: é\r\n    tries:\r\n"
    found = read(tmp_path, text.encode(encoding))
    assert [(item.id, item.tries) for item in found.items] == [("no", 2), ("1.10", 2), ("é", 1)]


def test_json_and_comments_are_read_as_meant(tmp_path):
    assert read(tmp_path, '{"items": [{"id": "\\ud83d\\ude00"}]}').items[0].id == "\U0001f600"
    assert read(tmp_path, "items:\n  - id: say \u201ca\u201d # 1 of 2\n").items[0].id == "say \u201ca\u201d"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("items:\n  - id: a\n  - ID: b\n", r":3: items\[1\].ID: no such key; keys are in lower case"),
        ("items:\n  - id: a\n    tries: many\n", r":3: items\[0\].tries: .*integer"),
        ("items:\n  - id: a\n    id: b\n", ":3: the key `id` stands twice"),
        ("items:\n\t- id: a\n", ":2: not valid YAML"),
        ("jobs:\u00a02\nitems:\n  - id: a\n", "line 1 has a no-break space"),
        ("items:\n  - id: fix: it\n", ":2: not valid YAML: .* in quotes"),
        ("items:\n  - id: ! grep x\n", ":2: YAML drops the `!`"),
        ("items:\n  - id: fix issue #12\n", ":2: YAML takes the rest for a comment"),
        ("items:\n  - id: \u201ca\u201d\n", ":2: use straight quotes"),
        ('items:\n  - id: "src\\domain"\n', ":2: .*forward slashes"),
        ("items:\n  - id: */5\n", ":2: .*starts with `.` in quotes"),
        ("items: a", ":1: items: it must be a list"),
        pytest.param("items: " + "[" * 100_000, "nested over 32 deep", id="deep"),
        pytest.param("items:\n" + "- a\n" * 50_000, "over 50000 keys and values", id="long"),
        ("", "must be a mapping"),
        ("items: &a [*a]", "holds itself"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "too many values"),
    ],
)
def test_a_fault_names_its_place(tmp_path, text, message):
    with pytest.raises(WakelineError, match=message):
        read(tmp_path, text)
