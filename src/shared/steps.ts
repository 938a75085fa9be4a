export const STEPS = [
  'sparse',
  'files',
  'symlink',
  'ports',
  'databases',
  'compose',
  'env',
  'install',
  'setup',
] as const;

export type Step = (typeof STEPS)[number];
