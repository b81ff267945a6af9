"""What a reader would have to click: tabs and accordions are laid open, and form controls become text."""

from turbohtml import Element

from lrn_core.html.content import ANY_HEADING
from lrn_core.html.parsing import new_element
from lrn_core.html.reading.editing import elements, remove, replace

LABEL = "lrn-label"

_TAB, _PANEL = "label, [role=tab]", "[role=tabpanel]"
_PANELS = (
    f'{_PANEL}, [hidden="until-found"], [role=region][aria-labelledby], :is({ANY_HEADING}):has(button) + *'
)
_OPENER = "[aria-controls]:not([aria-haspopup], input, [role=tab])"
# Themes use unseen boxes to open a menu or a tab without scripts.
_SWITCH = (
    f'[class*="toggle"], [id*="toggle"], [hidden], .hidden, :has(+ .{LABEL}), '
    f"[type=radio]:not(form *):has(~ div .{LABEL})"
)
# Such as "Copy" and "On this page".
_FOR_SCRIPTS = (
    "[aria-haspopup], :has(~ pre), pre ~ *, [class]:not(form *, p *, li *, td *, dd *, [aria-expanded])"
)
_MARKS = {"checkbox": "☐☑", "radio": "○◉"}
_UNSHOWN = ("hidden", "password", "file", "image", "range", "color", "search")


def unfold(root: Element) -> None:
    openers = root.select(_OPENER)
    controlled = {id_ for opener in openers for id_ in (opener.attr("aria-controls") or "").split()}
    for hidden in root.select("[hidden]"):
        if hidden.attr("id") in controlled or hidden.matches(_PANELS):
            del hidden.attrs["hidden"]
    for opener in root.select(f"button{_OPENER}, :is({ANY_HEADING}) button"):
        opener.tag = "span" if opener.closest(f"p, dt, {ANY_HEADING}") else "p"
        if opener.tag == "p":
            opener.attrs["class"] = LABEL
    for details in root.select("details"):
        details.attrs["open"] = ""
    _label_tabs(root)


def _label_tabs(root: Element) -> None:
    """Puts each tab's words at the top of its panel, since all panels are shown."""
    for bar in dict.fromkeys(tab.parent for tab in root.select(_TAB)):
        if not isinstance(bar, Element) or not isinstance(bar.parent, Element):
            continue
        tabs, panels = elements(bar.children), elements(bar.next_siblings)
        inner = elements(panels[0].children) if panels else []
        if panels and len(inner) == len(tabs) and not panels[0].matches(_PANEL):
            panels = inner
        if len(tabs) == len(panels) and all(
            tab.matches(_TAB) and not tab.select_one("input") for tab in tabs
        ):
            for tab, panel in zip(tabs, panels, strict=True):
                panel.insert(0, _as_label(tab.extract()))
    for tab in root.select("[role=tab], input[type=radio] + label:not(form *, p *, li *, td *):has(+ div)"):
        _as_label(tab)


def _as_label(tab: Element) -> Element:
    tab.tag = "p"
    tab.attrs["class"] = LABEL
    return tab


def spell_out_controls(root: Element) -> None:
    for field in root.select("input"):
        text = _text_of(field)
        replace(field, new_element("span", text)) if text else remove(field)
    for choice in root.select("select"):
        options = choice.select("option[selected]") or choice.select("option")[:1]
        replace(choice, new_element("span", f"[{', '.join(option.text.strip() for option in options)}]"))
    for button in root.select("button"):
        if button.text.strip() and not button.matches(_FOR_SCRIPTS):
            button.tag = "kbd"
        else:
            remove(button)
    for area in root.select("textarea"):
        area.tag = "pre" if area.text.strip() else "span"


def _text_of(field: Element) -> str:
    kind = (field.attr("type") or "").lower()
    if kind in _MARKS:
        return "" if field.matches(_SWITCH) else _MARKS[kind][field.attr("checked") is not None]
    text = "" if kind in _UNSHOWN else (field.attr("value") or field.attr("placeholder") or "").strip()
    return f"[{text}]" if text else ""
