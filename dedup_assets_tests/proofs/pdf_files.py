"""A page of prose, and steps that each draw one more thing on it."""

import pymupdf

from dedup_assets_tests.makers import pdf, prose

TEXT = prose("look", 100)
AREA = (60, 380, 540, 740)


def drawn(*steps, **layout):
    return pdf(TEXT, touch=lambda page: [step(page) for step in steps], **layout)


def picture(data, area=AREA):
    return lambda page: page.insert_image(area, stream=data)


def words(text, x, y, **style):
    return lambda page: page.insert_text((x, y), text, **style)


def box(*area, **style):
    return lambda page: page.draw_rect(area, **style)


def line(*ends):
    return lambda page: page.draw_line(ends[:2], ends[2:])


def tick(x):
    return lambda page: page.draw_polyline([(x + 2, 505), (x + 4, 508), (x + 8, 502)], width=0.7)


def link(address, x=56):
    return lambda page: page.insert_link({"kind": 2, "from": pymupdf.Rect(x, 60, x + 34, 75), "uri": address})


def field(kind, value):
    def add(page):
        widget = pymupdf.Widget()
        widget.field_type, widget.field_name, widget.field_value = kind, "answer", value
        widget.rect = pymupdf.Rect(60, 500, 160, 515)
        page.add_widget(widget)

    return add
