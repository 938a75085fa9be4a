import { relative } from 'node:path';
import type { WantedDatabase } from '../../features/databases/plan/choose.ts';
import { planNeeds } from '../../features/env/plan/needs.ts';
import { isInside } from '../../shared/paths.ts';
import type { Detected } from '../../shared/setup-reports.ts';
import type { Preview } from './preview.ts';

/** The databases that `up` would clone on their own servers, and not leave to a Compose service. */
export function databasesToClone({ survey, summary }: Preview): WantedDatabase[] {
  return planNeeds(survey.facts, []).databases.wanted.filter(({ source, variables }) =>
    variables.some((variable) => ![undefined, source.name].includes(summary.databases[variable] as string)),
  );
}

export function describeDetected(previewed: Preview): Detected {
  const { survey, summary } = previewed;
  const { apps, envFiles, identity } = survey.facts;
  const originals = planNeeds(survey.facts, []).ports.labels;
  const cloned = databasesToClone(previewed).flatMap(({ variables, source: { engine, name } }) =>
    variables.map((variable) => ({
      variable,
      engine,
      name: engine === 'sqlite' && isInside(identity.source, name) ? relative(identity.source, name) : name,
    })),
  );
  const inStack = Object.entries(summary.databases)
    .filter(([label]) => !cloned.some(({ variable }) => variable === label.split(':').at(-1)))
    .map(([variable, name]) => ({ variable, engine: null, name: name ?? '' }));
  return {
    apps: apps.map(({ framework, directory }, index) => ({
      framework,
      directory,
      start: summary.start[index] ?? '',
    })),
    envFiles: envFiles.filter(({ role }) => role === 'ignored').map(({ path }) => path),
    ports: Object.fromEntries(
      Object.keys(summary.ports).map((label) => [label, Number(originals.get(label)) || null]),
    ),
    databases: [...cloned, ...inStack],
    composeFiles: survey.compose?.files ?? [],
    installs: survey.installs.map(({ manager, directory }) => ({ manager, directory })),
  };
}
