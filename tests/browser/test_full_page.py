import io

import pytest

from tests.rig.command import picture

SECTIONS = "".join(
    (
        f"<section style='height:700px;background:rgb({40 * n},200,200)'>"
        f"<h2 style='margin:0'>Part {n}</h2></section>"
    )
    for n in range(5)
)
APP = (
    "<body style='height:100vh;overflow:hidden;display:flex;flex-direction:column'><nav>Shop</nav>"
)
MOVES = (
    "const move = () => { w.style.translate = `0 ${-scrollY}px`;"
    " requestAnimationFrame(move) }; move()"
)
LAYOUTS = {
    "document": SECTIONS,
    "inner": f"{APP}<main style='overflow:auto'>{SECTIONS}</main>",
    "shadow": f"""{APP}<div style='flex:1;position:relative'><template shadowrootmode=open>
        <div style='position:absolute;inset:0;overflow:auto'><slot></slot></div>
        </template>{SECTIONS}</div>""",
    "body": f"<html style='overflow:hidden'><body style='height:100vh;overflow:auto'>{SECTIONS}",
    "wheel": f"""<body style='height:100vh;overflow:hidden'><div id=w>{SECTIONS}</div><script>
        let y = 0; onwheel = (turn) => {{ y = Math.min(y + turn.deltaY / 2, 3500 - innerHeight);
        w.style.transform = `translateY(${{-y}}px)` }}</script>""",
    "wrapper": f"""<body style='height:3500px'><div style='position:fixed;inset:0;overflow:hidden'>
        <div id=w>{SECTIONS}</div></div><script>{MOVES}</script>""",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_full_page_has_each_section_once_at_its_height(capture, layout):
    page = capture(LAYOUTS[layout], full_page=True)
    assert page.elements.filter(tag="h2")["text"].to_list() == [f"Part {n}" for n in range(5)]
    reds = [
        red
        for screen in page.screens
        for red in picture(io.BytesIO(screen.png))[screen.repeated_px :, 600, 0].tolist()
    ]
    assert [reds.count(40 * n) for n in range(5)] == pytest.approx([700] * 5, abs=2)
