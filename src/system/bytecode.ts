// Starting from V8's bytecode, rather than from source, saves a short command about a quarter of its time.
// Bytecode fits only one Node. The package has that of the Node that built it; any other makes its own, once.
import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { orNothing } from '../shared/or-nothing.ts';

export const BUNDLE = join(import.meta.dirname, 'main.js');

export const bytecodeName = (source: Buffer): string =>
  `${process.version}-${process.arch}-${crc32(source)}.bytecode`;

/** Not the state directory: sandboxed agents may write there, and this one holds code. */
export function cacheDirectory(): string {
  const configured = process.env.XDG_CACHE_HOME;
  return join(configured && isAbsolute(configured) ? configured : join(homedir(), '.cache'), 'wt-env');
}

/** V8 does not notice damaged bytecode, and may crash on it. So a file starts with a checksum. */
export const checksumOf = (bytecode: Buffer): Buffer => Buffer.from(Uint32Array.of(crc32(bytecode)).buffer);

/** `undefined` when the file is missing or damaged, or is not the `owner`'s. */
export function readBytecode(file: string, owner?: number): Buffer | undefined {
  const stats = statSync(file, { throwIfNoEntry: false });
  const bytes = stats && (owner ?? stats.uid) === stats.uid ? orNothing(() => readFileSync(file)) : undefined;
  return bytes?.subarray(0, 4).equals(checksumOf(bytes.subarray(4))) ? bytes.subarray(4) : undefined;
}
