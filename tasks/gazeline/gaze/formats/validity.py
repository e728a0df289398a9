"""A plain table's codes of validity. Most programs write 1 for good gaze, and Tobii's write 0."""

import polars as pl

from gazeline.gaze.export import Export
from gazeline.gaze.formats.cells import LOST

VALIDITY = ("valid", "left_valid", "right_valid")
TOBII_GOOD, TOBII_LOST = ("0", "1", "2"), ("3", "4")
_YES, _NO = ("1", "true", "valid", "yes"), ("0", "false", "invalid", "no")


def code_of(column: str) -> pl.Expr:
    return pl.col(column).str.to_lowercase().str.replace(r"[.,]0+$", "")


def invalid_rows(export: Export, first: pl.DataFrame) -> dict[str, pl.Expr]:
    """For each column of `VALIDITY` that the first block has, where it marks gaze as lost."""
    roles = [role for role in VALIDITY if role in first]
    codes = {
        code for role in roles for code in first.select(code_of(role).drop_nulls().unique())[role]
    }
    if stated := [code.lower() for code in export.options.valid]:
        return {role: ~code_of(role).is_in(stated).fill_null(False) for role in roles}
    if codes <= {*TOBII_GOOD, *TOBII_LOST} and (codes - {"0", "1"} or codes == {"0"}):
        export.note("Its validity is read as Tobii's codes: 3 and 4 are lost. If not, set `valid`.")
        lost: tuple[str, ...] = TOBII_LOST
    elif unknown := codes - {*_YES, *_NO, *LOST}:
        raise export.error(
            f"its validity has the code {min(unknown)[:20]!r}. Name the good codes in `valid`."
        )
    else:
        lost = _NO
    return {role: code_of(role).is_in(lost).fill_null(False) for role in roles}
