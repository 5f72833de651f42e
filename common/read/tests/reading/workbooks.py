"""Writes the same sheets as xlsx, xls and ods, and some workbooks that are small only when packed."""

import sys
import zipfile
from datetime import date, datetime, time

import openpyxl
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

folder = sys.argv[1]
DAY, STAMP = date(2024, 3, 13), datetime(2024, 3, 13, 15, 4)
SHEETS = {
    "Cover": [["Harbour export"], ["by", "the port"]],
    "Log": [
        ["March"],
        [],
        [None, "id", "t", "day", "clock", "v", "as text", "ok"],
        [None, None, "UTC", None, None, "m/s"],
        [None, 'a "b"', STAMP, DAY, time(15, 4), 1.234, "5,5", True],
        [],
        [None, 7, "14.03.2024", date(2024, 3, 14), time(0, 0), None, "1,234", False],
        [None, "Total", None, None, None, 1.234],
    ],
    "April": [["id", "v"], ["c\nd", 5], ["e", "high"]],
}

for name, epoch in [("book", 1900), ("mac", 1904)]:
    book = openpyxl.Workbook()
    book.remove(book.active)
    if epoch == 1904:
        book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    for title, rows in SHEETS.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(f"{folder}/{name}.xlsx")

FORMATS = {datetime: "yyyy-mm-dd hh:mm", date: "dd/mm/yy", time: "hh:mm"}
old = xlwt.Workbook()
for title, rows in SHEETS.items():
    sheet = old.add_sheet(title)
    for y, row in enumerate(rows):
        for x, value in enumerate(row):
            sheet.write(
                y, x, value, xlwt.easyxf(num_format_str=FORMATS.get(type(value), "General"))
            )
old.save(f"{folder}/book.xls")


def ods_cell(value):
    if isinstance(value, str):
        cell = TableCell(valuetype="string")
        for line in value.split("\n"):
            cell.addElement(P(text=line))
        return cell
    if isinstance(value, bool):
        return TableCell(valuetype="boolean", booleanvalue=value)
    if isinstance(value, date):
        return TableCell(valuetype="date", datevalue=value.isoformat())
    if isinstance(value, time):
        return TableCell(valuetype="time", timevalue=value.strftime("PT%HH%MM%SS"))
    return TableCell() if value is None else TableCell(valuetype="float", value=value)


def save_ods(name, sheets, repeats=None):
    document = OpenDocumentSpreadsheet()
    for title, rows in sheets.items():
        table = Table(name=title)
        for row in rows:
            element = TableRow(numberrowsrepeated=repeats or 1)
            for cell in map(ods_cell, row):
                cell.setAttribute("numbercolumnsrepeated", 50 if repeats else 1)
                element.addElement(cell)
            table.addElement(element)
        # Spreadsheets fill the sheet up with empty cells.
        rest = TableRow(numberrowsrepeated=1_000_000)
        rest.addElement(TableCell(numbercolumnsrepeated=1024))
        table.addElement(rest)
        document.spreadsheet.addElement(table)
    document.save(f"{folder}/{name}.ods")


save_ods("book", SHEETS)
save_ods("repeats", {"Log": [[1]]}, repeats=1_000_000)

book = openpyxl.Workbook()
book.active.append(["v"])
book.active.append([1])
book.active["XFD1048576"] = "stray"
book.save(f"{folder}/stray.xlsx")

with zipfile.ZipFile(f"{folder}/huge.xlsx", "w") as huge:
    huge.writestr("[Content_Types].xml", "")
    huge.filelist[0].file_size = 1_500_000_000
