import { test } from 'vitest';

/** A matrix repeats the same assertions for many members. `npm test` takes a third, unless this is set. */
const WHOLE_MATRIX = Boolean(process.env.WT_ENV_TEST_ALL || process.env.WT_ENV_LONG);

export const isSampled = (index) => WHOLE_MATRIX || index % 3 === 0;

/**
 * Gives `test` for the scenarios of the manager at `column`. Each manager starts at another scenario, so any
 * three neighbours run them all between them.
 */
export function sampledTest(column) {
  let row = 0;
  return (title, body) => test.skipIf(!isSampled(column + row++))(title, body);
}
