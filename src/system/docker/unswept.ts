import { rmSync } from 'node:fs';
import { listIfPresent, readText } from '../files.ts';
import { writeAtomic } from '../landing.ts';
import { statePath, withPrivateParent } from '../state.ts';
import type { Endpoint } from './endpoint.ts';
import { reachEngine } from './engine.ts';
import { removeProject } from './remove-project.ts';

const unsweptFile = (project: string): string => statePath('unswept', project);

/** For an engine that never answered us, but may have run in between: `gc` looks when it can. */
export function rememberUnswept(project: string, endpoint: Endpoint): void {
  writeAtomic(withPrivateParent(unsweptFile(project)), JSON.stringify(endpoint), 0o600);
}

export async function sweepUnswept(): Promise<void> {
  for (const project of listIfPresent(statePath('unswept')).filter((name) => !name.includes('.'))) {
    const docker = await reachEngine(JSON.parse(readText(unsweptFile(project)) ?? ''));
    if (!docker) continue;
    await removeProject(docker, project);
    rmSync(unsweptFile(project), { force: true });
  }
}
