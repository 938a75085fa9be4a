import type { PortsEffect, WantedPort } from '../effects/types.ts';
import type { DatabaseChoices } from './databases/choose.ts';
import { isForProduction } from './databases/choose.ts';
import { isOnThisMachine } from './databases/reference.ts';
import { findLocalEndpoints, isLocalHost } from './env/urls.ts';
import type { Setting } from './env/view.ts';
import type { Facts, StackService } from './facts.ts';

const PORT_VARIABLE = /^(.*?_|PG|)PORT(?:_[A-Z]+|\d)?$/;
const LISTEN_VARIABLE = /(?:^|_)(?:LISTEN|BIND|(?:HTTP|SERVER|LISTEN|BIND|APP)_ADDR(?:ESS)?)$|^ADDR$/;

/** Servers that a project dials and does not run itself. */
const OTHERS_SERVER =
  /(?:^|_)(?:DB|DATABASE|SQL|PG|PGBOUNCER|POSTGRES(?:QL)?|MYSQL|MARIADB|MSSQL|ORACLE|REDIS|VALKEY|CACHE|MEMCACHED?|MONGO(?:DB)?|SMTP|IMAP|E?MAIL\w*|RABBIT\w*|AMQP|BROKER|KAFKA|NATS|MQTT|ELASTIC\w*|OPENSEARCH|ES|MEILI\w*|TYPESENSE|SOLR|S3|MINIO|LOCALSTACK|CLICKHOUSE|CASSANDRA|NEO4J|INFLUX\w*|QDRANT|OLLAMA|LDAP|S?FTP|SSH|STATSD|JAEGER|OTEL|DD|PUSHER|KEYCLOAK|TEMPORAL|VAULT|CONSUL)_?$/;
const OWN_SERVER =
  /(?:^|_)(?:APP|API|WEB|WWW|SERVER|SERVICE|HTTPS?|BACKEND|FRONTEND|CLIENT|UI|ADMIN|AUTH|GATEWAY|WORKER|DEV|VITE|HMR|WS|SOCKET|GRPC|GRAPHQL|METRICS|DEBUG|STORYBOOK|DOCS)_$/;
const WELL_KNOWN_PORTS = new Set([
  22, 25, 465, 587, 1025, 1433, 1521, 3306, 5432, 5672, 6379, 9092, 9200, 11211, 27017,
]);

/** A service that the project dials on this machine, at a port that no variable gives. */
export function isLoneHost({ name, value, view }: Setting): boolean {
  const prefix = name.match(/^(.+)HOST$/)?.[1];
  return (
    prefix !== undefined &&
    OTHERS_SERVER.test(prefix) &&
    (isLocalHost(value) || value.startsWith('/')) &&
    !view.definition(`${prefix}PORT`)
  );
}

export interface PortUse {
  port: number;
  /** `listens`: a server of the project's. `dials`: a server on this machine, maybe the project's. */
  role: 'listens' | 'dials';
}

/** What a variable that holds a port is for. Nothing, when it is for another host. */
export function portUseOf({ name, value, view }: Setting): PortUse | undefined {
  const listenPort = LISTEN_VARIABLE.test(name) && value.match(/^(?:localhost|[\d.]+|\[::\])?:(\d+)$/)?.[1];
  if (listenPort) return { port: Number(listenPort), role: 'listens' };
  const prefix = name.match(PORT_VARIABLE)?.[1];
  const port = Number(value);
  if (prefix === undefined || !/^\d+$/.test(value) || port < 1 || port > 65535) return undefined;
  if (prefix === '') return { port, role: 'listens' };
  const host = ['HOST', 'HOSTNAME', 'SERVER', 'ADDRESS']
    .map((part) => view.value(prefix + part))
    .find(Boolean);
  if (
    host &&
    !host.startsWith('/') &&
    !isLocalHost(host.replace(/^\w+:\/\/|[:/]\d*$/g, '')) &&
    host !== '::1'
  )
    return undefined;
  const isOthers = OTHERS_SERVER.test(prefix) || prefix.split('_').some((word) => OTHERS_SERVER.test(word));
  const hasLogin = ['USER', 'USERNAME', 'PASSWORD', 'DATABASE'].some((part) =>
    view.definition(prefix + part),
  );
  // A host beside a port is most often there to be dialled.
  const isDialled = !OWN_SERVER.test(prefix) && (hasLogin || (host !== undefined && host !== '0.0.0.0'));
  return { port, role: isOthers || isDialled || WELL_KNOWN_PORTS.has(port) ? 'dials' : 'listens' };
}

export interface PortChoices {
  effect: PortsEffect;
  /** The key of the port that each name in a report stands for. */
  labels: Map<string, string>;
  /** Ports that the config gives for a variable whose env files say otherwise. Both move alike. */
  aliases: Map<number, string>;
}

export function choosePorts(
  settings: Setting[],
  services: StackService[],
  databases: DatabaseChoices,
  facts: Facts,
): PortChoices {
  const { config } = facts;
  const uses = settings
    .filter((setting) => !isForProduction(setting) && !config.env.has(setting.name))
    .flatMap((setting) => {
      const use = portUseOf(setting);
      return use && !facts.ownPorts.includes(use.port) ? [{ ...use, setting }] : [];
    });
  const publishedBy = (shared: boolean) =>
    services
      .filter((service) => service.shared === shared)
      .flatMap(({ name, ports }) => ports.map((port) => ({ name, ...port })));
  const leftAlone = new Set([
    ...uses.filter(({ setting }) => config.ports.get(setting.name) === 'shared').map(({ port }) => port),
    ...publishedBy(true).map(({ published }) => published),
    ...facts.foreignStacks.flatMap(({ ports }) => ports),
  ]);
  const databasePorts = new Set(databases.named.filter(isOnThisMachine).map(({ port }) => port));

  const wanted = new Map<string, WantedPort>();
  const labels = new Map<string, string>();
  const aliases = new Map<number, string>();
  const label = (key: string, name: string, qualified: string): string => {
    const chosen = (labels.get(name) ?? key) === key ? name : qualified;
    labels.set(chosen, key);
    return chosen;
  };
  // Ports beyond a host's range come from the usual one.
  const hostPool = (taken: number): WantedPort['pool'] =>
    config.pool && taken <= config.pool.last - config.pool.first ? config.pool : undefined;
  const want = (key: string, name: string, qualified = name, pool?: WantedPort['pool']): void => {
    const chosen = label(key, name, qualified);
    if (!wanted.has(key)) wanted.set(key, { key, label: chosen, pool: pool ?? hostPool(wanted.size) });
  };
  const qualify = ({ file, name }: Setting): string =>
    `${file.mode === 'base' && file.directory !== '.' ? file.directory : file.path}:${name}`;

  for (const [name, setting] of config.ports) {
    if (setting === 'shared') continue;
    const inFiles = settings.find(
      (other) => other.name === name && other.file.mode !== 'test' && /^\d+$/.test(other.value),
    );
    const isSure = inFiles && (setting.original === undefined || inFiles.file.directory === '.');
    const key = String(isSure ? inFiles.value : (setting.original ?? name));
    want(key, name, name, setting.pool);
    if (setting.original) aliases.set(setting.original, key);
  }
  for (const { port, role, setting } of uses) {
    if (role === 'listens' && !leftAlone.has(port) && !databasePorts.has(port))
      want(String(port), setting.name, qualify(setting));
  }
  if (!labels.has('PORT') && config.ports.get('PORT') !== 'shared' && !config.env.has('PORT')) {
    const appPort = facts.apps.map(({ portVariable }) => labels.get(portVariable)).find(Boolean);
    want(appPort ?? 'PORT', 'PORT');
  }
  for (const { name, published, target } of publishedBy(false)) {
    const setting = uses.find(({ port }) => port === published)?.setting;
    if (leftAlone.has(published) || facts.ownPorts.includes(published)) continue;
    want(String(published), setting?.name ?? `${name}:${target}`, `${name}:${target}:${published}`);
  }

  const named = [...uses, ...settings.flatMap(({ value }) => findLocalEndpoints(value))].map(
    ({ port }) => port,
  );
  const avoid = [...new Set([...named, ...leftAlone, ...[...wanted.keys()].map(Number)])].filter(
    (port) => port && !facts.ownPorts.includes(port),
  );
  return {
    effect: {
      kind: 'ports',
      key: 'ports',
      step: 'ports',
      label: [...wanted.values()].map((port) => port.label).join(', '),
      wanted: [...wanted.values()],
      avoid,
    },
    labels,
    aliases,
  };
}
