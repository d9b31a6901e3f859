"""Files, as real programs write them."""

import io
import zipfile

import docx
from fpdf import FPDF
from PIL import Image


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def png():
    return saved(lambda file: Image.effect_noise((40, 40), 50).save(file, "PNG"))


def pdf(text="", *, password=None):
    document = FPDF()
    document.add_page()
    document.set_font("helvetica")
    document.cell(text=text) if text else document.image(io.BytesIO(png()))
    if password:
        document.set_encryption(owner_password=password, user_password=password)
    return bytes(document.output())


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    document.add_table(1, 2).cell(0, 1).text = "in a table"
    return saved(document.save)


def archive(members, *, encrypted=False):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, data in members.items():
                zipped.writestr(name, data)
                zipped.getinfo(name).flag_bits |= encrypted

    return saved(write)
