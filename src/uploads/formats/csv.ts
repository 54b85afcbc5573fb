import { type CsvError, Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import type { Limits } from '../../config.js';
import { Problem } from '../../errors.js';
import { peek } from '../../streams.js';
import type { Columns } from '../columns.js';
import { countLineBreaks, notInEncoding } from '../decode.js';
import { checkRowCount, isTooLong, type Reading, type Row, rowTooLarge } from '../rows.js';
import { findHeader, HEADER_SEARCH_ROWS, Table } from '../table.js';

const SEPARATORS = [',', ';', '\t', '|'];
const HEADER_CHARS = 1 << 16;
// Quotes are relaxed because people leave JSON and inch marks unquoted. `quotingFault` takes back what that would hide.
const DIALECT = { record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, relax_quotes: true };

/** Where the table starts, and its separator: the one under which the header names the most fields. */
function findDialect(head: string, columns: Columns) {
  const hint = /^"?sep=(.)"?[ ,;\t]*(\r\n?|\n)/i.exec(head);
  const starts = [hint?.[0].length ?? 0];
  for (const { index, 0: lineBreak } of head.matchAll(/\r\n?|\n/g)) {
    if (index >= starts[0]! && starts.push(index + lineBreak.length) > HEADER_SEARCH_ROWS) break;
  }
  // Each line is tried as a start, so that a stray quote in a title cannot swallow the header.
  function* firstRows(delimiter: string) {
    for (const start of starts) {
      const text = head.slice(start, start + HEADER_CHARS);
      yield parse(text, { ...DIALECT, delimiter, to: 1, skip_records_with_error: true })[0] ?? [];
    }
  }
  let best = { separator: ',', index: 0, score: -1, width: 0 };
  for (const separator of hint ? [hint[1]!] : SEPARATORS) {
    const found = { separator, ...findHeader(firstRows(separator), columns) };
    if (found.score > best.score || (found.score === 0 && best.score === 0 && found.width > best.width)) best = found;
    if (best.score >= 2) break;
  }
  return { separator: best.separator, start: starts[best.index]! };
}

const unclosedQuote = (line: number) =>
  new Problem(
    'invalid_upload',
    `Line ${line}: a double quote opens here and is not closed. Close it, and write each quote inside a value twice ("").`,
  );

/** A cell that starts with a quote was either quoted properly, or is one that the relaxed parser passed through. */
function quotingFault(cells: string[], raw: string, line: number): string | undefined {
  let cellLine = line;
  for (const cell of cells) {
    const breaks = countLineBreaks(cell);
    if (cell.startsWith('"') && !raw.includes(`"${cell.replaceAll('"', '""')}"`)) {
      if (breaks > 0) throw unclosedQuote(cellLine);
      if (cell.trimEnd().endsWith('"') || !raw.includes(cell)) {
        return 'A quoted value has a stray quote, or text after its closing quote. Write each quote inside a value twice ("").';
      }
    }
    cellLine += breaks;
  }
  return undefined;
}

export async function* readCsv(
  text: AsyncIterable<string>,
  columns: Columns,
  reading: Reading,
  limits: Limits,
): AsyncGenerator<Row[]> {
  const [head = '', pieces] = await peek(text);
  const { separator, start } = findDialect(head, columns);
  if (/^.?\0/s.test(head) || /^[^\r\n]*\0/.test(head.slice(start))) throw notInEncoding('utf-8');
  reading.separator = separator;

  const table = new Table(columns);
  let line = 1 + countLineBreaks(head.slice(0, start));
  let records = 0;
  const parser = new Parser({ ...DIALECT, delimiter: separator, raw: true, max_record_size: limits.rowBytes });
  // The parser works while it is written to, so its records and its error are there as soon as the write returns.
  const parsed: { record: string[]; raw: string }[] = [];
  parser.push = (item) => item === null || parsed.push(item) > 0;
  parser.on('error', () => {});

  function takeRows(): Row[] {
    records += parsed.length;
    checkRowCount(records, limits);
    const rows: Row[] = [];
    for (const { record, raw } of parsed.splice(0)) {
      if (isTooLong(raw, limits)) throw rowTooLarge(line, limits);
      const row = table.read(
        line,
        record,
        record.some((cell) => cell.startsWith('"')) ? quotingFault(record, raw, line) : undefined,
      );
      if (row) rows.push(row);
      line += countLineBreaks(raw);
    }
    const error = parser.errored as CsvError | null;
    if (error?.code === 'CSV_MAX_RECORD_SIZE')
      throw rowTooLarge(line, limits, 'Look for a double quote that opens here and is not closed.');
    if (error) throw unclosedQuote(line + countLineBreaks(beforeOpenQuote(String(error.raw))));
    return rows;
  }

  let skip = start;
  for await (const piece of pieces) {
    if (piece === '') continue;
    yield takeRows();
    await new Promise((done) => parser.write(piece.slice(skip), done));
    skip = 0;
  }
  if (!parser.errored) await new Promise((done) => parser.end(done));
  yield takeRows();
}

/** The part of an unfinished row before its last opening quote: inside that value, quotes come only in pairs. */
function beforeOpenQuote(raw: string): string {
  const unpaired = raw.replaceAll('""', '');
  return unpaired.slice(0, Math.max(0, unpaired.lastIndexOf('"')));
}
