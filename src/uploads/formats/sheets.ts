import type { Cell } from '../table.js';

/** Runs in a thread: the library holds whole sheets, and a sparse one can be far larger than its file. */
export async function readSheets(files: Record<string, Uint8Array>): Promise<{ name: string; rows: Cell[][] }[]> {
  const [{ zipSync }, { default: readWorkbook }] = await Promise.all([
    import('fflate'),
    import('read-excel-file/node'),
  ]);
  // Zipped again from entries whose size was checked, because the library would expand whatever it is given.
  const zip = zipSync(files, { level: 0 });
  const sheets = await readWorkbook(Buffer.from(zip.buffer, zip.byteOffset, zip.length), { trim: false });
  const toCell = (value: unknown) =>
    typeof value === 'boolean' ? String(value).toUpperCase() : ((value ?? '') as Cell);
  return sheets.map(({ sheet, data }) => ({ name: sheet, rows: data.map((row) => row.map(toCell)) }));
}
