"""Bar charts of ratios, as SVG."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

COLOURS = ["#c2410c", "#94a3b8", "#0f766e", "#7c3aed"]
PANEL_WIDTH, LABEL_WIDTH, LONGEST_BAR = 400, 70, 270
TOP, BAR_HEIGHT, GAP = 36, 16, 10

Panel = dict[str, list[float]]


def draw(parent: Element, tag: str, text: str | None = None, **attributes: float | str) -> None:
    rounded = {name: f"{it:.0f}" if isinstance(it, float) else str(it) for name, it in attributes.items()}
    SubElement(parent, tag, rounded).text = text


def draw_panel(svg: Element, left: int, title: str, rows: Panel, bottom: int) -> None:
    scale, start, y = LONGEST_BAR / max(1, *map(max, rows.values())), left + LABEL_WIDTH, TOP
    draw(svg, "text", title, x=left + 10, y=22, style="font-weight:bold")
    for label, ratios in rows.items():
        draw(svg, "text", label, x=left + 10, y=y + BAR_HEIGHT * len(ratios) / 2 + 4)
        for ratio, colour in zip(ratios, COLOURS, strict=False):
            draw(svg, "rect", x=start, y=y, width=ratio * scale, height=BAR_HEIGHT - 2, fill=colour)
            draw(svg, "text", f"{ratio:.1f}×", x=start + max(ratio, 1) * scale + 5, y=y + 12)
            y += BAR_HEIGHT
        y += GAP
    draw(svg, "line", x1=start + scale, x2=start + scale, y1=TOP - 4, y2=bottom, stroke="black")


def bars(panels: dict[str, Panel], series: list[str]) -> str:
    """Panels side by side, each with a bar for each series in each row, and a line at 1."""
    width = PANEL_WIDTH * len(panels)
    bottom = TOP + max(map(len, panels.values())) * (BAR_HEIGHT * len(series) + GAP) - GAP
    size = {"width": str(width), "height": str(bottom + 36)}
    svg = Element("svg", size, xmlns="http://www.w3.org/2000/svg", style="font:13px sans-serif")
    draw(svg, "rect", fill="white", **size)
    for index, (title, rows) in enumerate(panels.items()):
        draw_panel(svg, index * PANEL_WIDTH, title, rows, bottom)
    for index, (name, colour) in enumerate(zip(series, COLOURS, strict=False)):
        x = LABEL_WIDTH + index * 120
        draw(svg, "rect", x=x, y=bottom + 12, width=12, height=12, fill=colour)
        draw(svg, "text", name, x=x + 18, y=bottom + 23)
    indent(svg)
    return tostring(svg, "unicode") + "\n"
