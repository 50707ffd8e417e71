"""The export for Foxglove."""

import base64
import json
import math

import numpy as np
import pytest
from hypothesis import given, strategies as st
from mcap.reader import make_reader
from msgspec.json import encode

import cams
from cams._json_shapes import Shape, is_image, raw_image
from tests.cams.test_recording import INDEXED, SAMPLE

TYPES = {"boolean": (bool,), "number": (int, float), "string": (str,), "array": (list,), "object": (dict,)}
LEAVES = st.none() | st.booleans() | st.integers(-9, 9) | st.floats() | st.text("ab") | st.binary(max_size=3)
ARRAYS = st.sampled_from([np.array([1.0, math.nan]), np.zeros((16, 16), "u1"), np.array(["a"]), np.array(1j)])
VALUES = st.recursive(
    LEAVES | ARRAYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "b", 1]), inner),
    max_leaves=8,
)


def assert_fits(value, schema):
    """Also that the schema has only what Foxglove reads."""
    assert type(value) in TYPES[schema["type"]]
    if schema["type"] == "object":
        for key, each in value.items():
            assert_fits(each, schema["properties"][key])
    elif schema["type"] == "array":
        assert schema["items"]["type"] != "array" and "contentEncoding" not in schema["items"]
        for each in value:
            assert_fits(each, schema["items"])


@given(st.lists(VALUES, min_size=1, max_size=4))
def test_any_values_fit_the_schema_that_is_learned_from_them(values):
    shape = Shape()
    for value in values:
        shape.learn({"field": value})
    for value in values:
        assert_fits(json.loads(encode(shape.fitted({"field": value}))), shape.schema())


@pytest.mark.parametrize(
    ("shape", "dtype", "encoding"),
    [((16, 20, 3), "u1", "rgb8"), ((16, 20), ">u2", "mono16"), ((16, 20, 1), "f4", "32FC1")],
)
def test_an_image_has_its_rows_in_little_endian_order(shape, dtype, encoding):
    array = (np.arange(math.prod(shape)) % 251).astype(dtype).reshape(shape)
    assert is_image(array) and not is_image(array[:4]) and not is_image(array.astype(float))
    image = json.loads(encode(raw_image(array, "lens", 1_500_000_000)))
    assert (image["width"], image["height"], image["encoding"]) == (20, 16, encoding)
    second_row = base64.b64decode(image["data"])[image["step"] : 2 * image["step"]]
    assert np.array_equal(np.frombuffer(second_row, "<" + dtype[-2:]), array[1].ravel())


@pytest.mark.parametrize("sample", [SAMPLE, INDEXED])
def test_the_command_exports_every_message_and_replaces_no_file_unasked(sample, tmp_path, call):
    out, recorded = tmp_path / "view.mcap", list(cams.Recording(sample))
    assert f"exported {len(recorded)} messages" in call("export", sample, "--out", out)
    with out.open("rb") as file:
        exported = list(make_reader(file).iter_messages())
    for schema, channel, message in exported:
        assert (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
        assert_fits(json.loads(message.data), json.loads(schema.data))
    actions = [
        json.loads(it.data)["message"] for _, channel, it in exported if channel.topic == "/action/Action"
    ]
    assert actions == [each.message for each in recorded if each.type == "Action"] != []
    assert "add --overwrite" in call("export", sample, "--out", out, code=2)
    assert "is not a recording" in call("export", out, "--out", tmp_path / "again.mcap", code=2)
    out.write_bytes(sample.read_bytes())
    assert "the recording itself" in call("export", out, "--out", out, "--overwrite", code=2)
    assert [each.name for each in tmp_path.glob("*") if each.is_file()] == ["view.mcap"]
