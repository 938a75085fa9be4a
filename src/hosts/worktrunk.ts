import { type HostDefinition, wherePresent } from './host.ts';

export const worktrunk: HostDefinition<'worktrunk'> = {
  name: 'worktrunk',
  files: ['.config/wt.toml'],
  template: 'worktrunk.toml',
  // `pre-create` is another name for `pre-start`.
  fit: (entry, config) => [
    (entry.path[0] === 'pre-start' && wherePresent(entry, config, [['pre-create']])[0]) || entry,
  ],
  // The commands of one table run at once, so ours is a step of its own, after them.
  asItem: (step) => (typeof step === 'string' ? { project: step } : step),
  nextStep: 'worktrunk asks you to approve the commands when it first runs them.',
};
