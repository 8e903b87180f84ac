import ctypes
import re

from systems import ROOT

from krait import capi


def test_the_structs_are_those_of_the_headers():
    record = (ROOT / "tests/interface/interface.txt").read_text()
    structs = [
        s for s in vars(capi).values() if isinstance(s, type) and issubclass(s, ctypes.Structure)
    ]
    assert len(structs) > 10
    for struct in structs:
        name = "kr" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), struct.__name__)
        assert f"struct {name} size {ctypes.sizeof(struct)}\n" in record, name
        expected = dict(re.findall(rf"struct {name}\.(\w+) .* at (\d+)", record))
        own = {field: str(getattr(struct, field).offset) for field, _ in struct._fields_}
        assert own | {"reserved": ""} == expected | {"reserved": ""}, name
