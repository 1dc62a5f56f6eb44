"""What survives when a document becomes markdown, by `add` and where it lies."""

from pathlib import Path

import pytest
from conftest import put
from made_documents import PICTURE, canvas, docx, lines, paragraph, pdf, run

from vikingfs.documents.formats import HTML, is_source

RAISED, LOWERED = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'


@pytest.fixture
def converted(make, tmp_path):
    """Its text and its warning, which are the same both ways."""

    def convert(name, content):
        put(tmp_path, {name: content})
        ws = make({name: content})
        report, text = ws.add(tmp_path / name), ws.read(name)
        assert ws.read(f"resources/{name}.md").endswith(f"---\n{text}")
        warnings = [problem.reason for problem in ws.status().warnings]
        assert report.warnings == [f"{tmp_path / name}: {warning}" for warning in warnings]
        return text, "".join(warnings)

    return convert


def rows(text):
    return [[cell.strip() for cell in line[1:-1].split(" | ")] for line in text.splitlines() if line.startswith("| ")]


def test_merged_cells_in_html(converted):
    page = (
        "<table><caption>Classes</caption><tr><th rowspan=2>Day<th colspan=2>Where<tr><th>Room<th>Floor"
        "<tr><td colspan=3>Spring<tr><td>Mon<td rowspan=0>Attic|loft<td>1<tr><td>Tue<td>2<tr><td>Wed</table>"
    )
    text, _ = converted("a.html", page)
    assert text.startswith("Classes\n") and rows(text) == [
        ["Day", "Where", "Where"],
        ["---", "---", "---"],
        ["Day", "Room", "Floor"],
        ["Spring", "", ""],
        ["Mon", r"Attic\|loft", "1"],
        ["Tue", r"Attic\|loft", "2"],
        ["Wed", r"Attic\|loft", ""],
    ]


def test_a_table_that_lays_out_a_page_keeps_the_headings_and_tables_in_it(converted):
    text, _ = converted("a.html", "<table><tr><td>Menu<td><h2>Fees</h2><table><tr><td>A<td>B</table></table>")
    assert "\n## Fees\n" in text and rows(text) == [["A", "B"], ["---", "---"]]


def test_merged_cells_in_word(converted):
    def row(*cells):
        return f"<w:tr>{''.join(f'<w:tc><w:tcPr>{merge}</w:tcPr>{paragraph(text)}</w:tc>' for text, merge in cells)}</w:tr>"

    table = (
        row(("Day", ""), ("Where", '<w:gridSpan w:val="2"/>'))
        + row(("Mon", '<w:vMerge w:val="restart"/>'), ("Attic", ""), ("1", ""))
        + row(("", "<w:vMerge/>"), ("Cellar", ""), ("2", ""))
    )
    header, _, *body = rows(converted("a.docx", docx(f"<w:tbl>{table}</w:tbl>"))[0])
    assert [header, *body] == [["Day", "Where", "Where"], ["Mon", "Attic", "1"], ["Mon", "Cellar", "2"]]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>3</sup> H<sub>2</sub>O 10<sup><b>−6</b></sup>", "10³ H₂O 10⁻⁶"),
        ("2<sup>n+1</sup>x<sub>i</sub> 10<sup>0.5</sup>", "2^(n+1)x_(i) 10^(0.5)"),
        ('10<span style="vertical-align: super">3</span>', "10³"),
        ('1<sup>st</sup> Acme<sup>®</sup> fact<sup><a href="#n">[2]</a></sup>', "1st Acme® fact[2]"),
        ("<math><mfrac><msup><mn>10</mn><mn>3</mn></msup><mn>2</mn></mfrac></math>", "(10^(3))/(2)"),
        ("<p>max_size</p></body></html><p>appended</p>", "max_size\n\nappended"),
        ('<meta charset="shift_jis"><p>日本語です'.encode("shift_jis"), "日本語です"),
        ('<meta charset="iso-8859-1"><p>café'.encode("utf-16"), "café"),
        ('<img alt="A map" src="data:image/png;base64,AAAA"><script>x()</script>', "A map"),
    ],
)
def test_html_keeps_its_meaning(converted, html, text):
    assert converted("a.html", html) == (f"{text}\n", "")


def test_the_text_of_a_page_about_html_is_not_taken_for_html(converted):
    text, _ = converted("a.html", "<p><u>Use</u> &lt;p&gt; or <code>&lt;b&gt;</code></p><pre>&lt;i&gt;</pre>")
    assert "<b>" in text and not is_source(HTML, text)


def test_word_keeps_comments_footnotes_equations_and_headers(converted):
    square = (
        "<m:oMath><m:sSup><m:e><m:r><m:t>x</m:t></m:r></m:e><m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup></m:oMath>"
    )
    file = docx(
        f"<w:p>{run('Holds 10')}{run('3', RAISED)}{run(' of H')}{run('2', LOWERED)}{run('O.')}"
        '<w:r><w:commentReference w:id="0"/></w:r></w:p>'
        f'<w:p>{square}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>',
        comments=f'<w:comment w:id="0" w:author="Ann"><w:p>{run("No, 10")}{run("4", RAISED)}</w:p></w:comment>'
        f'<w:comment w:id="1">{paragraph("Agreed.")}</w:comment>',
        footnotes=f'<w:footnote w:id="2">{paragraph("Roughly.")}</w:footnote>',
        header1=paragraph("Acme Ltd"),
    )
    text, warning = converted("a.docx", file)
    assert not warning and text.strip().split("\n\n") == [
        "Holds 10³ of H₂O. (Comment by Ann: No, 10⁴)",
        "$x^{2}$[1]",
        "(Comment: Agreed.)",
        "1. Roughly.",
        "Acme Ltd",
    ]


def test_a_file_that_pandoc_wrote(converted):
    text, warning = converted("a.docx", (Path(__file__).parent / "files/by_pandoc.docx").read_bytes())
    assert "one month. (Comment by Ilse: We agreed on a quarter, 10² days.) The well holds 10⁴ litres of H₂O" in text
    assert rows(text)[3:] == [["Mon", "Attic", "1"], ["Mon", "Cellar", "m²"], ["Tue", "Closed", "Closed"]]
    assert "$$E=mc^{2}$$" in text and text.endswith("Roughly 2^(n+1).\n") and "tracked changes" in warning


def test_word_warns_of_what_it_leaves_out(converted):
    body = f"<w:p><w:del><w:r><w:delText>Ten</w:delText></w:r></w:del><w:ins>{run('Six')}</w:ins>{run(' days')}</w:p>"
    text, warning = converted("a.docx", docx(body))
    assert text == "Six days\n" and "tracked changes" in warning


def test_pdf_keeps_exponents_columns_and_comments_and_names_its_scanned_pages(converted):
    page = (
        "BT /F1 12 Tf 72 700 Td (Holds 10) Tj /F1 8 Tf 5 Ts (3) Tj /F1 12 Tf 0 Ts ( litres of H) Tj "
        "/F1 8 Tf -3 Ts (2) Tj /F1 12 Tf 0 Ts (O.) Tj 0 -40 Td (Tea) Tj 150 0 Td (4) Tj ET"
    )
    annotations = (
        "<< /Subtype /Text /Rect [0 0 9 9] /T (Ann) /Contents (Too low) >> "
        "<< /Subtype /Widget /FT /Tx /Rect [0 0 9 9] /T (tenant) /V (Bo) >>"
    )
    text, warning = converted("a.pdf", pdf(page, PICTURE, "", lines("## Page 9"), annotations=annotations))
    assert "on page 2;" in warning and text.strip().split("\n\n") == [
        *("## Page 1", "Holds 10³ litres of H₂O.", "Tea | 4", "(Comment by Ann: Too low)", "(tenant: Bo)"),
        *("## Page 4", r"\## Page 9"),
    ]


def placed(*rows, columns):
    """A page with each text at its column's distance from the left edge."""
    cells = (zip(columns, row, strict=False) for row in rows)
    return " ".join(
        f"BT /F1 12 Tf {x} {700 - 16 * n} Td ({text}) Tj ET" for n, row in enumerate(cells) for x, text in row if text
    )


def test_a_table_in_a_pdf_keeps_each_value_in_its_column(converted):
    table = [["Item", "Room name", "Qty"], ["Oak table", "Hall", "1"], ["Lamp", "", "2"], ["", "Attic", "12"]]
    text, _ = converted("a.pdf", pdf(placed(["Stock"], *table, ["Checked."], columns=[72, 150, 226])))
    assert rows(text) == [table[0], ["---"] * 3, *table[1:]]
    assert "Stock\n\n| Item" in text and text.endswith("|\n\nChecked.\n")


def test_a_value_under_no_heading_is_not_put_in_a_column(converted):
    statement = placed(["Date", "Debit", "", "Credit"], ["May", "", "20"], columns=[72, 150, 230, 260])
    assert converted("a.pdf", pdf(statement))[0] == "## Page 1\n\nDate | Debit | Credit\nMay | 20\n"


def test_a_list_in_a_pdf_is_no_table_and_no_exponent(converted):
    items = placed(["1.", "Sweep"], ["2.", "Dust"], ["3.", "Rest"], columns=[72, 100])
    large_mark = "BT /F1 14 Tf 72 700 Td (4.) Tj /F1 11 Tf 20 2 Td (Sleep well) Tj ET"
    text, _ = converted("a.pdf", pdf(items, large_mark))
    assert text == "## Page 1\n\n1. Sweep\n2. Dust\n3. Rest\n\n## Page 2\n\n4. Sleep well\n"


def test_a_canvas_reads_by_groups_and_then_arrows(make):
    board = canvas(
        {"type": "text", "text": "# Pergola\nFaces west", "x": 10, "y": 60},
        {"type": "group", "label": "Garden", "x": 0, "y": 0, "width": 100, "height": 100},
        {"type": "file", "file": "plants/Vine.md", "subpath": "#Care", "x": 10, "y": 10},
        {"type": "link", "url": "https://example.org/wood", "x": 500, "y": None},
        {"type": "text", "text": 7},
        edges=[{"fromNode": "2", "toNode": "0", "label": "climbs"}, None],
    )
    assert make({"a.canvas": board}).read("a.canvas").strip().split("\n\n") == [
        *("https://example.org/wood", "## Garden", "[[plants/Vine.md#Care]]", "# Pergola\nFaces west"),
        *("## Connections", "- Vine → Pergola: climbs"),
    ]


def test_html_elements_do_not_run_together(converted):
    names = "address aside center dialog fieldset legend figure footer form header main menu nav button label option"
    page = "<details><summary>More</summary>hidden otter</details>" + "".join(f"a<{n}>b</{n}>c " for n in names.split())
    text, _ = converted("a.html", f"{page}<table><tr><td><details><summary>x</summary>y</details><td>z</table>")
    assert text.startswith("More\n\nhidden otter\n") and " ".join(text.split()).count("a b c") == len(names.split())
    assert rows(text)[0][0].split() == ["x", "y"]


def test_a_hyphen_at_the_end_of_a_line_stays_in_a_compound(converted):
    broken = lines(
        *("The main-", "tenance of a well-", "known, oil-", "fired, rent-", "free, up-to-", "date Anglo-"),
        *("Saxon house with-", "out a lift."),
    )
    text, _ = converted("a.pdf", pdf(broken, lines("Oil-fired. The main rent is free, with or without going out.")))
    assert "The maintenance of a well-known, oil-fired, rent-free, up-to-date Anglo-Saxon house without a lift." in text


def test_columns_of_prose_drawn_row_by_row_are_read_one_after_the_other(converted):
    left = ["The tenant shall keep the gar-", "den in order and shall not cut", "any of the trees that are there."]
    right = ["Pets are allowed where a de-", "posit of two hundred pounds is", "paid before the animal first arrives."]
    text, _ = converted("a.pdf", pdf(placed(*zip(left, right, strict=True), columns=[72, 320])))
    assert text.strip().split("\n\n")[1:] == ["\n".join(column).replace("-\n", "") for column in (left, right)]
    table = [[f"The {n} thing that we agreed on", f"Ann will see to it in week {n}"] for n in range(3)]
    assert rows(converted("b.pdf", pdf(placed(*table, columns=[72, 320])))[0])[2:] == table[1:]
