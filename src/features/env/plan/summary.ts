import { startCommands } from '../../../frameworks/start-commands.ts';
import type { Summary } from '../../../journal/notes.ts';
import type { Resource } from '../../../journal/plan.ts';
import { shownName } from '../../databases/plan/effects.ts';
import type { Round } from '../../feature.ts';
import { servedKeys, serverOn } from './app-urls.ts';
import { decide } from './decisions.ts';
import { qualifiedName } from './view.ts';

/** The list of fates, as reports and the journal have it. */
export function summarize(round: Round, resources: Resource[]): Summary {
  const { env: facts, compose } = round.facts;
  const { portNumbers, moves, needs } = decide(round);
  const own = resources.flatMap(({ fate, ...resource }) =>
    fate.is === 'own' ? { ...resource, ...fate } : [],
  );
  const ports = own.filter(({ kind, key }) => kind === 'port' && key in portNumbers);
  const secure = needs.ports.apps.filter(({ app }) => app.isHttps).map(({ key }) => key);
  const apps = servedKeys(facts, needs.ports, compose.services)
    .filter((key) => portNumbers[key])
    .map((key) => {
      const { name, original } = serverOn(key, needs.ports);
      const host = `${secure.includes(key) ? 'https' : 'http'}://localhost`;
      return {
        name,
        url: `${host}:${portNumbers[key]}`,
        mainUrl: original ? `${host}:${original}` : undefined,
      };
    });
  const databases = new Map<string, string | null>();
  for (const { name, setting, key } of own.filter(({ kind }) => kind === 'database')) {
    const clone = moves.databases[key] ?? null;
    const shown = clone && shownName(clone, facts.identity.root);
    const isTaken = databases.has(name) && databases.get(name) !== shown;
    databases.set(isTaken && setting ? qualifiedName(setting) : name, shown);
  }
  for (const { name, fate } of resources)
    if (fate.is === 'in-stack' && !databases.has(name)) databases.set(name, fate.database);
  return {
    ports: Object.fromEntries(ports.map(({ name, key }) => [name, portNumbers[key] ?? null])),
    urls: apps.map(({ url }) => url),
    apps,
    databases: Object.fromEntries(databases),
    composeProject: compose.compose ? compose.project : null,
    shared: resources.flatMap(({ fate }) => (fate.is === 'shared' ? fate.notice : [])),
    start: [...startCommands(facts), ...(facts.toolStacks ?? []).map(({ start }) => start)],
  };
}
