import { expect, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';
import { fixedPorts, textAt } from '../support/web.ts';
import { output, portsOf, serve } from './support.ts';

const lacksRuby = () => lacks(findProgram('foreman') && findProgram('puma'), 'Debian: ruby-foreman puma');

const APP = 'run ->(_) { [200, {}, [File.basename(Dir.pwd)]] }\n';

test.skipIf(lacksRuby())("the ports that foreman steps to are the worktree's own", async () => {
  const tree = tempRepo({
    'config.ru': APP,
    'test/links_test.rb': "get 'http://localhost:9292/'\n",
    'bin/dev': '#!/bin/sh\nexec foreman start -f Procfile.dev\n',
    'Procfile.dev': 'js: node server.js\nweb: puma -b tcp://127.0.0.1:$PORT\n',
    'server.js': "require('node:http').createServer((_, out) => out.end('js')).listen(process.env.PORT);\n",
  }).addWorktree('login');
  const { worktree, shared } = await tree.json(['up']);
  expect(shared).toEqual([]);
  const dev = tree.start('wt-env', ['run', '--', 'bin/dev']);
  expect(await Promise.all(worktree.urls.map((url) => textAt(url, dev)))).toEqual(['js', 'login']);
});

test.skipIf(lacksRuby())('a Ruby server claims its fixed port, and each kind of dial follows', async () => {
  const [port] = await fixedPorts(1);
  const repo = tempRepo({
    'config.ru': APP,
    'server.rb': `require 'socket'
      server = TCPServer.new('127.0.0.1', Integer(ARGV[0]))
      $stdout.sync = puts("on #{server.addr[1]}") || $stdout.flush
      loop { server.accept.tap { |client| client.readpartial(4096); client.write("HTTP/1.0 200 OK\\r\\n\\r\\n#{File.basename(Dir.pwd)}") }.close }`,
    'client.rb': `require 'socket'
      port = Integer(ARGV[0])
      sockets = [-> { TCPSocket.new('localhost', port.to_s) }, -> { Socket.tcp('127.0.0.1', port) }, -> { Socket.tcp('localhost', port, connect_timeout: 60) }]
      print sockets.map { |open| open.call.tap { |socket| socket.write('hi') }.read.split.last }.uniq.join(' ')`,
  });
  expect((await serve(repo, ['ruby', 'server.rb', String(port)])).port).toBe(port);
  const tree = await repo.provision('login');
  const own = await serve(tree, ['ruby', 'server.rb', String(port)]);
  expect(Object.values(await portsOf(repo))).toContain(own.port);
  const client = ['ruby', 'client.rb', String(port)];
  expect(await output(tree, client)).toBe('login');
  expect((await tree.ok(['run', '--shared', String(port), '--', ...client])).stdout).toBe('shop');
});
