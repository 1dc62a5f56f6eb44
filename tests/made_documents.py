"""Real PDF, Word and canvas files, made from their parts."""

import io
import json
import zipfile

_WORD = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
)
PICTURE = "BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI"


def lines(*texts):
    return "BT /F1 12 Tf 14 TL 72 700 Td " + " T* ".join(f"({text}) Tj" for text in texts) + " ET"


def pdf(*pages, annotations="", trailer=""):
    """Each page is a content stream. The annotations go on the first."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for number, stream in enumerate(pages):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {5 + 2 * number} 0 R "
            f"/Resources << /Font << /F1 3 0 R >> >> /Annots [{'' if number else annotations}] >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF\n".encode("latin-1")


def locked_pdf():
    keys = f"/O <{'ab' * 32}> /U <{'cd' * 32}>"
    return pdf(lines("Secret."), trailer=f"/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 {keys} >>")


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text):
    return f"<w:p>{run(text)}</w:p>"


def docx(body, **parts):
    """`parts` are further files in `word/`, such as `comments`."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {_WORD}><w:body>{body}</w:body></w:document>")
        for name, content in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {_WORD}>{content}</w:{name}>")
    return data.getvalue()


def canvas(*nodes, edges=()):
    return json.dumps({"nodes": [{"id": str(n)} | node for n, node in enumerate(nodes)], "edges": list(edges)})
