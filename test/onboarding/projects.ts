import { expect } from 'vitest';

export const node = (dev) => ({ 'package.json': { scripts: { dev } } });

/** Stands in for a dev server whose arguments are what matters. */
export const PRINT_ARGUMENTS = '#!/bin/sh\necho arguments: "$@"\n';

/** Makes the one-line change that wt-env spelt out. */
export function applyEdit(checkout, { file, from, to }) {
  expect(checkout.read(file)).toContain(from);
  checkout.write({ [file]: checkout.read(file).replace(from, () => to) });
}

export async function exported(checkout) {
  return JSON.parse((await checkout.ok(['run', '--', 'node', '-p', 'JSON.stringify(process.env)'])).stdout);
}
