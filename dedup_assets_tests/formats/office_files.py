"""Small ZIP, Office and Outlook files, written part by part."""

import io
import posixpath
import struct
import zipfile

from dedup_assets.formats import ReadOptions, read
from dedup_assets.proofs import ComparedFile
from dedup_assets.proofs.same_text import SameText
from dedup_assets.settings import Limits
from dedup_assets.text.normalise import normalise

SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
SPACES = (
    f'xmlns="{SCHEMAS}/spreadsheetml/2006/main" xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" '
    f'xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:r="{RELATIONS}" '
    f'xmlns:mc="{SCHEMAS}/markup-compatibility/2006"'
)


def structure_of(data, **limits):
    return read(data, ReadOptions(limits=Limits(**limits)))


def text_of(data):
    return normalise(structure_of(data)).text


def proof_of(data):
    """Equal for two files of one format that have the same text, down to the last mark."""
    assert normalise(structure_of(data)).text_hash is not None
    return SameText().fingerprint(ComparedFile(data, ReadOptions()))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def root(name, content):
    return f"<{name} {SPACES}>{content}</{name}>"


def package(main_type, parts, relations):
    """The first part is the main one. `relations` has, by part, (id, kind, target) for each thing it refers to."""
    main = next(iter(parts))
    content_type = f"application/vnd.openxmlformats-officedocument.{main_type}.main+xml"
    members = {"[Content_Types].xml": f'<Types><Override PartName="/{main}" ContentType="{content_type}"/></Types>'}
    for part, targets in {"": [("main", "officeDocument", main)], **relations}.items():
        entries = "".join(
            f'<Relationship Id="{key}" Type="{RELATIONS}/{kind}" Target="{target}" '
            f'TargetMode="{"External" if "://" in target else "Internal"}"/>'
            for key, kind, target in targets
        )
        folder, name = posixpath.split(part)
        members[posixpath.join(folder, "_rels", f"{name}.rels")] = f"<Relationships>{entries}</Relationships>"
    return zipped(members | parts)


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def docx(body, link="https://example.com/", **related):
    """Each keyword is a kind of relation, and its id; its value is the part's content."""
    parts = {"word/document.xml": root("w:document", f"<w:body>{body}</w:body>")}
    parts |= {f"word/{kind}": each if isinstance(each, bytes) else root("w:x", each) for kind, each in related.items()}
    relations = [(kind, kind, kind) for kind in related] + [("link", "hyperlink", link)]
    return package("wordprocessingml.document", parts, {"word/document.xml": relations})


def shape(text, placeholder="body", properties=""):
    held = f'<p:ph type="{placeholder}"/>' if placeholder else ""
    words = f"<a:p><a:r><a:rPr {properties}/><a:t>{text}</a:t></a:r></a:p>"
    return f"<p:sp><p:nvSpPr><p:nvPr>{held}</p:nvPr></p:nvSpPr><p:txBody>{words}</p:txBody></p:sp>"


def pptx(*slides, **related):
    """The keywords are related to the first slide. Slides are stored under names in the opposite order."""
    names = [f"slides/slide{len(slides) - index}.xml" for index in range(len(slides))]
    listing = "".join(f'<p:sldId r:id="{name}"/>' for name in names)
    parts = {"ppt/presentation.xml": root("p:presentation", f"<p:sldIdLst>{listing}</p:sldIdLst>")}
    parts |= {f"ppt/{name}": root("p:sld", slide) for name, slide in zip(names, slides, strict=True)}
    parts |= {f"ppt/{kind}": each if isinstance(each, bytes) else root("p:x", each) for kind, each in related.items()}
    relations = {
        "ppt/presentation.xml": [(name, "slide", name) for name in names],
        f"ppt/{names[0]}": [(kind, kind, f"../{kind}") for kind in related],
    }
    return package("presentationml.presentation", parts, relations)


def xlsx(rows, name="Sheet1", strings=(), codes=(), after="", comments=""):
    """Style 0 is General, and the formats in `codes` follow."""
    formats = "".join(f'<numFmt numFmtId="{164 + index}" formatCode="{code}"/>' for index, code in enumerate(codes))
    styles = "".join(f'<xf numFmtId="{each}"/>' for each in (0, *range(164, 164 + len(codes))))
    parts = {
        "xl/workbook.xml": root("workbook", f'<sheets><sheet name="{name}" r:id="worksheet"/></sheets>'),
        "xl/worksheet": root("worksheet", f"<sheetData>{rows}</sheetData>{after}"),
        "xl/sharedStrings": root("sst", "".join(f"<si><t>{each}</t></si>" for each in strings)),
        "xl/styles": root("styleSheet", f"<numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs>"),
        "xl/comments": root("comments", comments),
    }
    relations = {
        "xl/workbook.xml": [(kind, kind, kind) for kind in ("worksheet", "sharedStrings", "styles")],
        "xl/worksheet": [("comments", "comments", "/xl/comments")],
    }
    return package("spreadsheetml.sheet", parts, relations)


def outlook_storage(properties, header_size, **storages):
    """Properties by id: text, bytes or a number."""
    streams, table = {}, bytes(header_size)
    for key, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HHIQ", 0x40 if value > 2**32 else 3, key, 0, value)
            continue
        kind, content = (0x1F, value.encode("utf-16-le")) if isinstance(value, str) else (0x102, value)
        streams[f"__substg1.0_{key:04X}{kind:04X}"] = content
        table += struct.pack("<HHIQ", kind, key, 0, len(content))
    return {"__properties_version1.0": table, **streams, **storages}


def compound_file(tree):
    """An OLE file of nested dicts and bytes, each stream under 4,096 bytes and all under 50 kB."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE
    entries, small, small_table = [], bytearray(), []

    def chain(table, count):
        start = len(table)
        table += [*range(start + 1, start + count), end][:count]
        return start if count else end

    def add(name, value, kind):
        index = len(entries)
        entries.append({"name": name, "kind": kind, "next": free, "child": free, "start": end, "size": 0})
        if kind == 2:
            entries[index] |= {"start": chain(small_table, -(-len(value) // 64)), "size": len(value)}
            small.extend(value + bytes(-len(value) % 64))
        for key, each in value.items() if kind != 2 else ():
            child = add(key, each, 1 if isinstance(each, dict) else 2)
            entries[child]["next"], entries[index]["child"] = entries[index]["child"], child
        return index

    table, sectors = [0xFFFFFFFD], bytearray()

    def store(content):
        sectors.extend(content + bytes(-len(content) % 512))
        return chain(table, -(-len(content) // 512))

    def packed(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers) + b"\xff" * (-4 * len(numbers) % 512)

    def record(name, kind, next, child, start, size):
        fields = (name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, free, next, child, start, size)
        return struct.pack("<64sHBB3I36xIQ", *fields)

    add("Root Entry", tree, 5)
    entries[0] |= {"start": store(bytes(small)), "size": len(small)}
    small_start = store(packed(small_table))
    directory = store(b"".join(record(**entry) for entry in entries))
    counts = (0, 1, directory, 0, 4096, small_start, len(packed(small_table)) // 512, end, 0, 0)
    header = struct.pack("<8s16x5H6x10I", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6, *counts)
    return header.ljust(512, b"\xff") + packed(table) + bytes(sectors)


def outlook_message(subject, body, attachments=(), header_size=32):
    """`body` has the properties that hold it; an attachment is a storage."""
    recipient = outlook_storage({0x3001: "Accounts", 0x39FE: "accounts@example.org", 0x0C15: 1}, 8)
    storages = {f"__attach_version1.0_#{index:08X}": each for index, each in enumerate(attachments)}
    properties = {0x001A: "IPM.Note", 0x0037: subject, 0x0C1F: "billing@example.com", 0x0039: 134_169_156_000_000_000}
    return outlook_storage(properties | body, header_size, **storages, **{"__recip_version1.0_#00000000": recipient})
