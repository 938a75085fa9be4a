import { portOfAppUrl } from '../shared/local-host.ts';
import type { Resources } from '../shared/reports.ts';

/** Variables are in capitals, and the labels of containers' and packages' ports have a colon. */
const isAppName = (label: string): boolean => !/[A-Z:]/.test(label);

/** Each URL, with its app's or container's name if the report has one, and the ports that those rows do not already show. */
export function urlsAndPorts({ urls, ports }: Pick<Resources, 'urls' | 'ports'>) {
  const entries = Object.entries(ports);
  const names = new Map(entries.filter(([label]) => isAppName(label)).map(([label, port]) => [port, label]));
  const served = new Set<number | null>(urls.map(portOfAppUrl));
  const containerOn = (port: number): string | undefined =>
    entries.find(([label, other]) => other === port && /^[^:]+:\d/.test(label))?.[0].split(':')[0];
  return {
    urls: urls.map((url) => ({ url, name: names.get(portOfAppUrl(url)) ?? containerOn(portOfAppUrl(url)) })),
    ports: entries.filter(
      ([label, port]) =>
        port === null || !names.has(port) || (names.get(port) === label && !served.has(port)),
    ),
  };
}
