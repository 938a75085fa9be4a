import { describe, expect, test } from 'vitest';
import { movesFor } from '../../src/features/env/plan/moves.ts';
import { planNeeds } from '../../src/features/env/plan/needs.ts';
import { givenValues } from '../../src/features/env/plan/view.ts';
import { portResources } from '../../src/features/ports/plan/fates.ts';
import { unagreedDatabase } from '../../src/features/setup/plan.ts';
import { sharedResource } from '../../src/journal/plan.ts';
import { factsFor } from './facts.ts';

const service = (name, published, more = {}) => ({
  name,
  hosts: [name],
  shared: false,
  ports: [{ published, target: published }],
  environment: {},
  ...more,
});

/** A shared resource shows as the kind of its notice. */
const listed = (resources) => resources.map(({ name, fate }) => `${name} ${fate.notice?.kind ?? fate.is}`);

describe('databases', () => {
  const resourcesOf = (files, { services = [], ...options } = {}) =>
    planNeeds(factsFor(files, options), services).databases.resources;

  test.each([
    ['URL=postgres://localhost:5499/shop', {}, ['URL own']],
    ['URL=postgres://localhost:5499/shop', { services: [service('db', 5499)] }, ['URL in-stack']],
    [
      'URL=postgres://localhost:5499/shop',
      { services: [service('db', 5499, { shared: true })] },
      ['URL own'],
    ],
    ['URL=postgres://localhost:5499/shop_a_k3f9q2', {}, ['URL private']],
    ['DATABASE_URL=file:./dev.db', {}, ['DATABASE_URL own']],
    ['DATABASE_URL=file:./dev.db', { existing: ['/tree/dev.db'] }, ['DATABASE_URL private']],
    ['DATABASE_URL=file:./data/dev.db', { symlink: ['data'] }, ['DATABASE_URL configured']],
    ['URL=mongodb://localhost:27099', {}, ['URL covered']],
    ['SERVER=postgres://localhost:5499\nURL=${SERVER}/shop', {}, ['SERVER covered', 'URL own']],
    ['URL=postgres://db.invalid/shop', {}, ['URL remote-database']],
    ['DB_NAME=shop', {}, ['DB_NAME unknown-database']],
    ['URL=libsql://db.invalid', {}, ['URL unread-database']],
    ['URL=sqlserver://mssql;database=a', { services: [service('mssql', 1499)] }, ['URL private']],
    [{ '.env.production': 'URL=libsql://db.invalid' }, {}, ['URL unused']],
    ['GREETING=hello', {}, []],
  ])('%j with %j', (files, options, fates) => {
    expect(listed(resourcesOf(files, options))).toEqual(fates);
  });

  test("a container's localhost is its own", () => {
    const services = [service('app', 8099, { environment: { URL: 'postgres://localhost:5499/shop' } })];
    expect(listed(resourcesOf('', { services }))).toEqual(['URL private']);
  });

  test('a value of the shell that cannot be read is shared, though the config asks for a clone', () => {
    const facts = factsFor('', { databases: { URL: 'clone' } });
    facts.envFiles.push(givenValues('shell', { URL: 'libsql://db.invalid' }));
    expect(unagreedDatabase(planNeeds(facts, []).databases.resources)).toBe('URL');
  });

  test('setup waits for the kind of the resource, whatever its notice', () => {
    const notice = { kind: 'a-new-reason', subject: 'URL' };
    const held = (kind) => unagreedDatabase([sharedResource(kind, notice)]);
    expect(['database', 'port', 'service', 'path'].map(held)).toEqual([
      'URL',
      undefined,
      undefined,
      undefined,
    ]);
  });
});

describe('ports', () => {
  test.each([
    ['PORT=3000\nURL=http://localhost:3000', {}, ['PORT own', 'PORT covered', 'URL covered']],
    ['URL=http://localhost:4000', {}, ['PORT own', 'URL local-service']],
    ['SMTP_PORT=1025', {}, ['PORT own', 'SMTP_PORT local-service']],
    [
      'SMTP_PORT=1025',
      { services: [service('mail', 1025)] },
      ['PORT own', 'SMTP_PORT own', 'SMTP_PORT covered'],
    ],
    ['SMTP_HOST=localhost', {}, ['PORT own', 'SMTP_HOST local-service']],
    ['API_PORT=4000', { ports: { API_PORT: 'shared' } }, ['PORT own', 'API_PORT configured']],
    ['PORT_CART=4000', {}, ['PORT own', 'PORT_CART unread-port']],
    ['URL=postgres://localhost:5499/shop', {}, ['PORT own', 'URL covered']],
    [{ '.env.production': 'API_PORT=4000' }, {}, ['PORT own', 'API_PORT unused']],
    ['PORT_TIMEOUT=4000', {}, ['PORT own']],
  ])('%j with %j', (files, { services = [], ...options }, fates) => {
    const facts = factsFor(files, options);
    expect(listed(portResources(facts, planNeeds(facts, services)))).toEqual(fates);
  });

  test('one without a number yet is written as port 1, and one whose step is skipped stays', () => {
    const facts = factsFor('PORT=3000\nAPI_PORT=4000\nWEB_PORT=5000');
    const { ports } = movesFor(facts, planNeeds(facts, []), { 3000: 14210, 4000: null }, new Map());
    expect(ports).toEqual({ 3000: 14210, 4000: 1 });
  });
});
