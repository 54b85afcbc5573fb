import type { Columns } from './columns.js';

/** CSV has only text. A workbook also has numbers, dates, and formulas that gave no value. */
export type Cell = string | number | Date | Error;

/** How many rows of titles and blanks may stand above the header. */
export const HEADER_SEARCH_ROWS = 50;

export const isBlank = (cell: Cell) => typeof cell === 'string' && cell.trim() === '';
const filled = (cells: Cell[]) => cells.filter((cell) => !isBlank(cell)).length;
export const isUnnamed = (name: string) => /^(Unnamed: \d+)?$/.test(name.trim());

export const isPositional = ({ assignments }: Columns) =>
  assignments.length > 0 && assignments.every(({ from }) => /^[1-9]\d{0,4}$/.test(from));

export interface Header {
  index: number;
  /** How many fields it names, and how many of its cells are filled. */
  score: number;
  width: number;
  /** It has several cells, and names the required fields or any two. */
  isCertain: boolean;
}

/** The first certain header among a table's first rows, else the likeliest row that has nothing but titles above it. */
export function findHeader(rows: Iterable<Cell[]>, columns: Columns): Header {
  const positional = isPositional(columns);
  let best: Header | undefined;
  let onlyTitles = true;
  let index = -1;
  for (const cells of rows) {
    index++;
    const width = filled(cells);
    if (width === 0) continue;
    if (positional) return { index, score: 0, width, isCertain: false };
    const names = cells.map(String);
    const score = names.filter((name) => columns.recognises(name)).length;
    const header = { index, score, width, isCertain: score >= 2 || (width >= 2 && columns.suffice(names)) };
    if (header.isCertain) return header;
    if (onlyTitles && (!best || score > best.score || best.score === 0)) best = header;
    onlyTitles &&= width === 1;
  }
  return best ?? { index: 0, score: 0, width: 0, isCertain: false };
}
