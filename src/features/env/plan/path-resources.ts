import { join } from 'node:path';
import { type Resource, sharedResource } from '../../../journal/plan.ts';
import { shellQuote } from '../../../shared/shell-quote.ts';
import type { Notice } from '../../notices.ts';
import type { EnvFacts } from '../facts.ts';
import { type Needs, pathSettings } from './needs.ts';
import { type MainPath, mainPathsIn } from './paths.ts';
import { shellSettings } from './run-environment.ts';
import type { Setting } from './view.ts';

const MADE_BY_TOOLS = /(?:^|\/)(?:node_modules|\.?venv|vendor|target)(?:\/|$)/;

type NamedPath = MainPath & { name: string };

function findMainPaths(facts: EnvFacts, needs: Needs): Record<'inFiles' | 'inShell', NamedPath[]> {
  const pathsOf = (settings: Setting[]): NamedPath[] =>
    settings
      .filter(({ name }) => !facts.config.env.has(name))
      .flatMap((setting) =>
        mainPathsIn(setting, facts.paths).map((path) => ({ ...path, name: setting.name })),
      );
  const named = new Set(needs.settings.map(({ name }) => name));
  return {
    inFiles: pathsOf(pathSettings(needs)),
    inShell: pathsOf(shellSettings(facts.inherited).filter(({ name }) => !named.has(name))),
  };
}

export const pathResources = (facts: EnvFacts, needs: Needs): Resource[] =>
  Object.values(findMainPaths(facts, needs))
    .flat()
    .map(({ name, path, fate }) =>
      fate === 'shared'
        ? sharedResource('path', { kind: 'main-path', subject: name, detail: path })
        : { kind: 'path', name, fate: { is: 'own', key: path } },
    );

export function pathWarnings(facts: EnvFacts, needs: Needs): Notice[] {
  const { inFiles, inShell } = findMainPaths(facts, needs);
  const { source, root } = facts.identity;
  const missing = inFiles
    .filter(({ fate, path }) => fate === 'starts-empty' && !MADE_BY_TOOLS.test(path))
    .map(({ name, path }): [string, Notice] => {
      const [from, to] = [source, root].map((top) => shellQuote(join(top, path)));
      const command = `mkdir -p ${to} && cp -a ${from}/. ${to}`;
      return [path, { kind: 'missing-directory', subject: name, detail: path, command }];
    });
  const exported = new Set(inShell.filter(({ fate }) => fate !== 'shared').map(({ name }) => name));
  const warnings = [...new Map(missing).values()];
  return exported.size > 0
    ? [...warnings, { kind: 'exported-path', subject: [...exported].join(', ') }]
    : warnings;
}
