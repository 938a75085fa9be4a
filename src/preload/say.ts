import { writeSync } from 'node:fs';
import { orNothing } from '../shared/or-nothing.ts';

const said = new Set<string>();

/** Tells the user once. It bypasses `process.stderr`, which test runners replace and inspect. */
export function say(text: string): void {
  if (!said.has(text)) orNothing(() => writeSync(2, `wt-env: ${text}\n`));
  said.add(text);
}
