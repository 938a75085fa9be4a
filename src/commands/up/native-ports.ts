import type { Journal } from '../../engine/journal.ts';
import type { StackService } from '../../plan/facts.ts';
import { currentEndpoint } from '../../system/docker/endpoint.ts';
import { reachEngine } from '../../system/docker/engine.ts';
import { listListeners } from '../../system/listeners.ts';

/**
 * Ports that a database service would publish, but on which this developer runs a server of their own. Their
 * data is there, and not in the stack. What the first `up` found holds from then on.
 */
export async function findNativePorts(journal: Journal, services: StackService[]): Promise<number[]> {
  const publishedBy = (list: StackService[]): number[] =>
    list.flatMap(({ ports }) => ports.map(({ published }) => published));
  const databases = services.filter(({ engine, shared }) => engine && !shared);
  const cloned = journal.effectsOf('database').map(({ source }) => source.port);
  const known = publishedBy(databases).filter((port) => cloned.includes(port));
  const candidates = journal.entries.has('compose-project') ? [] : publishedBy(databases);
  const listeners = candidates.length > 0 ? await listListeners([]) : [];
  const held = candidates.filter((port) => listeners.some((listener) => listener.port === port));
  const containers =
    held.length > 0 ? await (await reachEngine(await currentEndpoint()))?.listContainers() : undefined;
  const isNative = (port: number): boolean =>
    containers?.every(({ Ports }) => !Ports.some(({ PublicPort }) => PublicPort === port)) ?? false;
  return [...known, ...held.filter(isNative)];
}
