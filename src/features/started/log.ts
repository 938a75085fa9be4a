import { closeSync, fstatSync, openSync, readSync, renameSync, rmSync, writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { orNothing } from '../../shared/or-nothing.ts';
import { redact } from '../../shared/redact.ts';
import { lstatIfPresent, readBytes, unlessMissing } from '../../system/files.ts';
import { withPrivateParent } from '../../system/state.ts';
import { isAppRunning, startedPath } from './record.ts';

/** The log is two files of at most this size: the current one and the one before. */
const MAX_BYTES = 2 * 1024 * 1024;
const FOLLOW_MS = 100;

export const logPath = (id: string): string => startedPath(id, 'output.log');
const olderPath = (id: string): string => `${logPath(id)}.1`;
const openLog = (id: string): number => openSync(logPath(id), 'a', 0o600);

export function clearLog(id: string): void {
  for (const path of [olderPath(id), withPrivateParent(logPath(id))]) rmSync(path, { force: true });
  closeSync(openLog(id));
}

/** Gives a function that appends lines. It never throws: a full disk must not end the app. */
export function logWriter(id: string): (lines: string[]) => void {
  let file = openLog(id);
  const append = (text: string): void => {
    if (fstatSync(file).size + Buffer.byteLength(text) > MAX_BYTES) {
      const full = file;
      unlessMissing(() => renameSync(logPath(id), olderPath(id)));
      file = openLog(id);
      closeSync(full);
    }
    writeSync(file, text);
  };
  return (lines) => orNothing(() => append(lines.map((line) => `${redact(line)}\n`).join('')));
}

const linesOf = (text: string): string[] => text.split('\n').slice(0, -1);
const textOf = (path: string): string => readBytes(path)?.toString() ?? '';
const lastOf = (lines: string[], count: number): string[] => lines.slice(Math.max(0, lines.length - count));

/** The last `count` lines. */
export const readLog = (id: string, count = Infinity): string[] =>
  lastOf(linesOf(textOf(olderPath(id)) + textOf(logPath(id))), count);

/** Gives a function that returns the lines that are new since its last call, also when the file has been replaced. */
export function logReader(id: string): { next(): string[]; close(): void } {
  const decoder = new StringDecoder();
  const chunk = Buffer.alloc(64 * 1024);
  let file: number | undefined;
  let text = '';
  const drain = (): void => {
    for (let size = 1; size > 0 && file !== undefined; text += decoder.write(chunk.subarray(0, size)))
      size = readSync(file, chunk);
  };
  const close = (): void => {
    if (file !== undefined) closeSync(file);
    file = undefined;
  };
  const next = (): string[] => {
    const isReplaced = file === undefined || lstatIfPresent(logPath(id))?.ino !== fstatSync(file).ino;
    drain();
    if (isReplaced) {
      close();
      file = unlessMissing(() => openSync(logPath(id), 'r'));
      drain();
    }
    const lines = linesOf(text);
    text = text.slice(text.lastIndexOf('\n') + 1);
    return lines;
  };
  return { next, close };
}

/** Passes on the last `count` lines and then each new one, until the app ends or `signal` aborts. */
export async function followLog(
  id: string,
  count: number,
  onLines: (lines: string[]) => void,
  signal: AbortSignal | undefined,
): Promise<void> {
  const reader = logReader(id);
  try {
    onLines(lastOf([...linesOf(textOf(olderPath(id))), ...reader.next()], count));
    // On macOS the check starts `ps`, so it is made only now and then.
    for (let turn = 0, isRunning = true; isRunning && !signal?.aborted; turn++) {
      if (turn % 10 === 0) isRunning = await isAppRunning(id);
      if (isRunning) await sleep(FOLLOW_MS);
      onLines(reader.next());
    }
  } finally {
    reader.close();
  }
}
