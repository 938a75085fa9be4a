import { portIgnoredBy } from '../../../frameworks/start-commands.ts';
import type { Notice } from '../../notices.ts';
import type { EnvFacts } from '../facts.ts';
import type { EnvPlan } from './env-files.ts';
import type { Moves } from './moves.ts';
import type { Needs } from './needs.ts';
import { pathWarnings } from './path-resources.ts';
import { redirectInherited } from './run-environment.ts';

export function findWarnings(facts: EnvFacts, needs: Needs, env: EnvPlan, moves: Moves): Notice[] {
  const views = env.project.files.map((file) => env.project.viewFrom(file));
  const overridesEnvFiles = (name: string): boolean =>
    !name.startsWith('WT_') &&
    facts.inherited[name] !== undefined &&
    !views.some((view) => view.value(name) === facts.inherited[name]);
  const misdirected = [...redirectInherited(facts.inherited, moves, facts.context).keys()].filter(
    (name) => !env.names.includes(name),
  );
  const inFiles = new Set(needs.settings.map(({ name }) => name));
  return [
    ...env.notices,
    ...pathWarnings(facts, needs),
    ...[...env.names.filter(overridesEnvFiles), ...misdirected].map(
      (subject): Notice => ({ kind: 'exported-variable', subject, command: `unset ${subject}` }),
    ),
    ...[...facts.config.databases.keys()]
      .filter((name) => !inFiles.has(name))
      .map((subject): Notice => ({ kind: 'unknown-variable', subject })),
    ...facts.apps
      .filter(
        (app) =>
          app.readsPort === 'nowhere' &&
          Object.keys(moves.ports).length > 0 &&
          facts.config.ports.get(app.portVariable) !== 'shared',
      )
      .map(portIgnoredBy),
  ];
}
