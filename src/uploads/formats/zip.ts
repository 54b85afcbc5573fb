import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { crc32, inflateRaw } from 'node:zlib';
import { Decompress } from 'fzstd';
import yauzl, { type Entry } from 'yauzl';
import { Problem } from '../../errors.js';
import type { Spool } from '../spool.js';

const MOST_ENTRIES = 1_000_000;
const STORED = 0;
const DEFLATE = 8;
const ZSTD = 93;

export const damagedZip = () =>
  new Problem(
    'invalid_upload',
    'The file is a zip archive, but not a whole .xlsx workbook or Inspect .eval log. Save it again, or send its content unzipped.',
  );

class SpoolReader extends yauzl.RandomAccessReader {
  constructor(private readonly file: Spool) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    const { file } = this;
    return Readable.from(
      (async function* () {
        yield await file.read(start, end - start);
      })(),
      { objectMode: false },
    );
  }
}

function unzstd(packed: Buffer, size: number): Buffer {
  const whole = Buffer.alloc(size);
  let filled = 0;
  new Decompress((chunk) => {
    whole.set(chunk, filled);
    filled += chunk.length;
  }).push(packed, true);
  return whole;
}

/** A zip file. No entry expands past the size that the directory states, so limits can be checked from the directory. */
export class Zip {
  private constructor(
    private readonly zip: yauzl.ZipFile,
    /** By name. A name that is written again means its last entry. */
    readonly entries: Map<string, Entry>,
  ) {}

  static async open(file: Spool): Promise<Zip> {
    try {
      const zip = await yauzl.fromRandomAccessReaderPromise(new SpoolReader(file), file.size, { autoClose: false });
      if (zip.entryCount > MOST_ENTRIES) throw damagedZip();
      const entries = new Map<string, Entry>();
      for await (const entry of zip.eachEntry()) entries.set(entry.fileName, entry);
      return new Zip(zip, entries);
    } catch {
      throw damagedZip();
    }
  }

  async read(entry: Entry): Promise<Buffer> {
    const { compressionMethod: method, compressedSize, uncompressedSize: size } = entry;
    try {
      if (![STORED, DEFLATE, ZSTD].includes(method) || compressedSize > 2 * size + 1024) throw damagedZip();
      let content: Buffer = await buffer(await this.zip.openReadStreamPromise(entry, { decodeFileData: false }));
      if (method === DEFLATE)
        content = await promisify(inflateRaw)(content, { maxOutputLength: size || 1, chunkSize: Math.max(64, size) });
      if (method === ZSTD) content = unzstd(content, size);
      if (content.length !== size || crc32(content) !== entry.crc32) throw damagedZip();
      return content;
    } catch {
      throw damagedZip();
    }
  }
}

export const expandedSize = (entries: Entry[]) => entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0);
