"""The README's chart."""

from __future__ import annotations

from html import escape

LEFT, PANEL, BAR, PITCH, TOP = 262, 360, 290, 26, 64


def label(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def panel(title: str, ratios: list[float | None], left: int) -> list[str]:
    scale = BAR / max(ratio or 1 for ratio in [*ratios, 2.0])
    shapes = [label(left, 48, title, 'font-weight="600" font-size="12"')]
    for row, ratio in enumerate(ratios):
        if ratio is None:
            continue
        y, length = TOP + row * PITCH, ratio * scale
        box = f'x="{left}" y="{y}" width="{length:.1f}" height="16"'
        shapes.append(f'<rect {box} rx="2" fill="#2f6fed"/>')
        shapes.append(label(left + max(length, scale) + 5, y + 13, f"{ratio:.2f}"))
    level = f"M{left + scale:.1f} {TOP - 6}v{len(ratios) * PITCH}"
    return [*shapes, f'<path d="{level}" stroke="#1f2328" stroke-dasharray="3 3"/>']


def chart(card: str, rows: list[str], panels: dict[str, list[float | None]]) -> str:
    heading = f"{card}: geometric means. The dashed line is the peer."
    shapes = [label(16, 24, heading, 'font-weight="600"')]
    for row, name in enumerate(rows):
        shapes.append(label(LEFT - 12, TOP + 13 + PITCH * row, name, 'text-anchor="end"'))
    for column, (title, ratios) in enumerate(panels.items()):
        shapes += panel(title, ratios, LEFT + column * PANEL)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1050 {TOP + 8 + PITCH * len(rows)}" '
        'font-family="system-ui, sans-serif" font-size="13" fill="#1f2328">'
    )
    background = '<rect width="100%" height="100%" rx="8" fill="#fff"/>'
    return "\n".join([head, background, *shapes, "</svg>\n"])
