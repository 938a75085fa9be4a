import { startCommandOf } from '../../../frameworks/start-commands.ts';
import type { Summary } from '../../../journal/notes.ts';
import { mergePlans } from '../../../journal/plan.ts';
import { shownName } from '../../databases/plan/effects.ts';
import type { Round } from '../../feature.ts';
import { decide } from './decisions.ts';
import { DEAD_PORT } from './urls.ts';
import { qualifiedName } from './view.ts';

/** An app's own variable, or a container's port on which HTTP is usual. */
const SERVES_PAGES = /(?:^|:)(?:SERVER_)?PORT$|^[^:]+:(?:80|3000|4200|5000|5173|8000|8080)(?::|$)/;

export function summarize(round: Round, _resources?: unknown): Summary {
  const { shared } = mergePlans(round.plans);
  const { env: facts, compose } = round.facts;
  const {
    needs: { ports, databases },
    moves,
  } = decide(round);
  const numbered = [...ports.labels].flatMap(([label, key]): [string, number | null][] => {
    const port = moves.ports[key];
    return port === undefined ? [] : [[label, port === DEAD_PORT ? null : port]];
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
    composeProject: compose.compose ? compose.project : null,
    shared,
    start: facts.apps.map(startCommandOf),
  };
}
