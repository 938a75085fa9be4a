import { expect, test } from 'vitest';
import { judgeLinks } from '../../src/features/watch/plan.ts';

const NAMES = { foreign: new Set(['shop']), own: ['shop_auth'] };
const GATEWAY = '172.17.0.1';
let port = 40_000;
/** A link of the worktree's process, or with pid 0 of another program. */
const link = (pid) => ({ id: `${++port}`, local: { address: '127.0.0.1', port }, pids: pid ? [pid] : [] });
const client = (database, host = GATEWAY) => ({ database, from: { host, port: ++port } });
const pidsOf = (links) => [...new Set(links.flatMap(({ pids }) => pids))];

function verdict(pids, clients, host = GATEWAY) {
  const asking = { ...client('postgres', host), isAsking: true };
  const listed = clients.map((one) => (typeof one === 'string' ? client(one, host) : one));
  const { uses, untold } = judgeLinks(pids.map(link), [asking, ...listed], NAMES);
  const blamed = uses.map(({ links, isOneOf }) => pidsOf(links).join(isOneOf ? ' or ' : ' and '));
  return [...blamed, ...(untold.length > 0 ? [`untold ${pidsOf(untold)}`] : [])].join();
}

test.each([
  ['only the main database has clients', [1, 0], ['shop', 'shop'], '1'],
  ['the copy has as many as the worktree has links', [1, 1, 0], ['shop_auth', 'test_shop_auth', 'shop'], ''],
  ['nobody uses the main database', [1], ['other'], ''],
  ['one process has more links than are harmless', [1, 1, 2], ['shop', 'shop', 'shop_auth'], '1'],
  ['one of two processes must be the one', [1, 2], ['shop', 'shop_auth'], '1 or 2'],
  ['either client may be ours', [1, 0], ['shop', 'other'], 'untold 1'],
  ['a link has not logged in', [1, 0], ['shop'], 'untold 1'],
  ['a client is hidden', [1, 1, 0], ['shop', 'shop', {}], 'untold 1'],
  ["the main database's client is another container", [1], [client('shop', '172.17.0.5')], ''],
])('behind Docker, when %s', (_title, pids, clients, expected) => {
  expect(verdict(pids, clients)).toBe(expected);
});

test('a server that is reached directly blames no link that it does not list', () => {
  expect(verdict([1], ['shop'], '127.0.0.1')).toBe('untold 1');
});

test("a port of Docker's own connection that equals one of ours is no match", () => {
  const ours = link(1);
  const twin = { database: 'shop', from: { host: GATEWAY, port: ours.local.port } };
  expect(judgeLinks([ours, link(0)], [twin, client('shop_auth')], NAMES)).toEqual({ uses: [], untold: [] });
});
