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

/** The steps that give a worktree its values. */
export const VALUE_STEPS: Step[] = ['files', 'ports', 'databases', 'compose', 'env'];
