import { isStarted } from '../../../frameworks/start-commands.ts';
import { isMoved } from '../../ports/plan/apps.ts';
import type { PortChoices } from '../../ports/plan/choose.ts';
import type { EnvFacts, StackService } from '../facts.ts';

/** An app's own variable, or a container's port on which HTTP is usual. */
const SERVES_PAGES = /(?:^|:)(?:SERVER_)?PORT$|^[^:]+:(?:80|3000|4200|5000|5173|8000|8080)(?::|$)/;

/** What reports call the server on a port, and the port that it has in the main checkout. */
export function serverOn(key: string, { apps, labels }: PortChoices): { name: string; original: number } {
  const port = apps.find((candidate) => candidate.key === key);
  if (port) return { name: port.app.name, original: port.original };
  const service = [...labels].find(([label, other]) => other === key && /^[^:]+:\d/.test(label));
  return { name: service?.[0].replace(/:.*/, '') ?? 'app', original: Number(key) };
}

/** The keys of the ports that will answer a browser, once the start commands or the stack run. */
export function servedKeys(
  { apps, rootStart }: EnvFacts,
  ports: PortChoices,
  services: StackService[],
): string[] {
  const ofApps = ports.apps.filter((port) => {
    const { portIs, portArguments, startsIn } = port.app;
    const isToldItsPort = portArguments !== undefined && (rootStart === undefined || startsIn === '.');
    return isStarted(port.app, rootStart) && isMoved(port) && (portIs !== 'unknown' || isToldItsPort);
  });
  const published = new Set(
    services.flatMap((service) => service.ports.map((port) => String(port.published))),
  );
  // Where we know no server at all, a PORT that the project states is the best evidence of one.
  const knowsNoServer = apps.length === 0 && rootStart === undefined;
  const others = [...ports.labels].filter(
    ([label, key]) =>
      SERVES_PAGES.test(label) &&
      !label.includes('.test') &&
      (published.has(key) || (knowsNoServer && key !== 'PORT')),
  );
  return [...new Set([...ofApps.map(({ key }) => key), ...others.map(([, key]) => key)])];
}
