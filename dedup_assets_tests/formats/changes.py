"""Changes to test files: chosen ones, and seeded ones."""

import io
import zipfile

from lxml import etree

from dedup_assets_tests.formats.office_files import zipped


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(data, old, new):
    parts = parts_of(data)
    assert any(old.encode() in each for each in parts.values())
    return zipped({name: each.replace(old.encode(), new.encode(), 1) for name, each in parts.items()})


def near_pair(kind, choices, random):
    """Two records of this kind that differ in one field."""
    first = kind(**{field: random.choice(values) for field, values in choices.items()})
    field = random.choice(sorted(choices))
    other = random.choice([each for each in choices[field] if each != getattr(first, field)])
    return first, first._replace(**{field: other})


def with_something_new(data, part, within):
    """A copy for each element in the first of this name, with a new attribute, and one with a new child."""
    parts = parts_of(data)

    def elements():
        return list(next(etree.fromstring(parts[part]).iter(f"{{*}}{within}")).iter())

    for index in range(len(elements())):
        for change in (lambda each: each.set("novel", "1"), lambda each: etree.SubElement(each, "novel")):
            change(element := elements()[index])
            yield element.tag, zipped(parts | {part: etree.tostring(element.getroottree())})


def garbled(data, random):
    """With a few bytes overwritten. In XML these are digits, so that it stays well-formed."""
    changed, is_xml = bytearray(data), data.startswith(b"<")
    places = [at for at, byte in enumerate(data) if not is_xml or chr(byte).isdigit()]
    for at in random.sample(places, min(3, len(places))):
        changed[at] = random.choice(b"0123456789-.x") if is_xml else random.randrange(256)
    return bytes(changed)


def with_a_garbled_part(data, random):
    parts = parts_of(data)
    name = random.choice([each for each in parts if not each.endswith((".rels", "mimetype", "Types].xml"))])
    return zipped(parts | {name: garbled(parts[name], random)})
