import type { Resources } from '../../../shared/reports.ts';
import { shownName } from '../../databases/plan/effects.ts';
import type { Facts } from '../facts.ts';
import type { Moves } from './moves.ts';
import type { Needs } from './needs.ts';
import { DEAD_PORT } from './urls.ts';
import { qualifiedName } from './view.ts';

const MAX_PORT = 65535;
/** An app's own variable, or a container's port on which HTTP is usual. */
const SERVES_PAGES = /(?:^|:)(?:SERVER_)?PORT$|^[^:]+:(?:80|3000|4200|5000|5173|8000|8080)(?::|$)/;

export function summarizeResources(
  facts: Facts,
  { ports, databases }: Needs,
  moves: Moves,
): Pick<Resources, 'ports' | 'urls' | 'databases'> {
  const numbered = [...ports.labels].flatMap(([label, key]): [string, number | null][] => {
    const port = moves.ports[key];
    return port === undefined ? [] : [[label, port > MAX_PORT || port === DEAD_PORT ? null : port]];
  });
  const likely = numbered.filter(
    ([label, port]) => port && SERVES_PAGES.test(label) && !label.includes('.test'),
  );
  // PORT is always set, but where nothing in the project states it, nothing is known to listen there.
  const stated = likely.filter(([label]) => ports.labels.get(label) !== 'PORT');
  const served = stated.length > 0 ? stated : likely;
  const names = new Map<string, string | null>();
  for (const { setting, key } of databases.uses) {
    const name = moves.databases[key] ?? null;
    const shown = name && shownName(name, facts.identity.root);
    names.set(
      names.has(setting.name) && names.get(setting.name) !== shown ? qualifiedName(setting) : setting.name,
      shown,
    );
  }
  for (const { variable, address } of databases.inStack)
    if (!names.has(variable)) names.set(variable, address.name);
  return {
    ports: Object.fromEntries(numbered),
    urls: [...new Set(served.map(([, port]) => `http://localhost:${port}`))],
    databases: Object.fromEntries(names),
  };
}
