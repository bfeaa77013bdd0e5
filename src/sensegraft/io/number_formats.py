"""Rendering of workbook numbers and dates through their Excel number formats."""

import decimal
import re

# Excel displays the built-in formats 14 and 22 in the viewer's regional date order. ISO 8601 is unambiguous.
_REGIONAL_FORMATS = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}
_GENERAL = re.compile(r'"[^"]*"|(General)', re.IGNORECASE)


class NumberFormatter:
    """Formats the numbers of one workbook, with English month names and separators.

    Args:
        uses_1904_epoch: Whether the workbook counts dates from 1904, as early Excel for Mac did.
    """

    def __init__(self, *, uses_1904_epoch: bool) -> None:
        with decimal.localcontext():  # ssf replaces the thread's decimal context
            from ssf import SSF

            # With locale_support, ssf changes the process's locale and its output depends on the machine.
            self._ssf = SSF(date1904=uses_1904_epoch, locale_support=False, errors="raise")

    def format_number(self, value: float, format_id: int, format_code: str) -> str:
        """Return `value` as a spreadsheet displays it, or in the General format if `format_code` cannot render it.

        Args:
            value: A number, or a date as a serial number.
            format_id: The workbook's index of the format.
            format_code: The format, such as `0%`.
        """
        format_code = _REGIONAL_FORMATS.get(format_id, format_code)
        if format_code.casefold() in ("general", "@", ""):
            return _format_general(value)
        # ssf drops the text around General, as in `General" cm"`.
        general_literal = f'"{_format_general(abs(value))}"'
        format_code = _GENERAL.sub(lambda match: general_literal if match[1] else match[0], format_code)
        with decimal.localcontext(rounding=decimal.ROUND_HALF_UP):
            try:
                text = " ".join(self._ssf.format(format_code, value).split())
            except (ValueError, ArithmeticError, LookupError):
                text = ""
        # A format can hide the value, or display a date that is out of range as ####.
        return text if text.strip("#") else _format_general(value)


def _format_general(value: float) -> str:
    """Use Excel's precision of 15 digits. The display has fewer only as the column's width requires."""
    return str(int(value)) if abs(value) < 1e21 and value == int(value) else f"{value:.15g}"
