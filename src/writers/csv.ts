import { stringify } from 'csv-stringify/sync';

/** A text cell that a spreadsheet would run as a formula gets a leading apostrophe. */
export const csvLines = (rows: (string | number | null)[][]) =>
  stringify(rows, { escape_formulas: true, record_delimiter: '\r\n', quoted_match: /[\r\n]/ });

/** The cell as it was before `csvLines` guarded it, if it may have been guarded. */
export const unguarded = (cell: string) =>
  cell.startsWith("'") && /^'[=+\-@\t\r＝＋－＠]/.test(cell) ? cell.slice(1) : undefined;
