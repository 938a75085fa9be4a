import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { applyEdit } from '../onboarding/projects.ts';
import { runActivated } from '../shell/support.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { CLI, Sandbox, tempRepo } from '../support/sandbox.ts';
import { lacksPostgres } from '../support/servers/postgres.ts';
import { lacksRedis, sendTo, startRedis } from '../support/servers/redis.ts';
import { editsOf, expectRefused, PRINT_VARIABLES, shopServer, variablesOf } from './support.ts';

const WEB =
  '<Project Sdk="Microsoft.NET.Sdk.Web">\n<PropertyGroup><TargetFramework>net10.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings></PropertyGroup>\n<!-- Npgsql -->\n</Project>\n';
const PROGRAM = `var app = WebApplication.CreateBuilder(args).Build();
app.MapGet("/", () => app.Configuration.GetConnectionString("Default"));
app.Run();
`;
const profile = (port, more = {}) => ({
  profiles: {
    iis: { commandName: 'IISExpress' },
    http: {
      commandName: 'Project',
      applicationUrl: `http://localhost:${port}`,
      environmentVariables: { ASPNETCORE_ENVIRONMENT: 'Development', ...more },
    },
  },
});
const dotnet = findProgram('dotnet', [process.env.WT_ENV_TEST_DOTNET ?? []].flat());

describe.skipIf(lacksPostgres())('.NET', () => {
  const shop = shopServer();
  const connection = (name) =>
    `Server=${shop.host};Port=${shop.port};Database=${name};User Id=${shop.user};Password=${shop.password}`;
  const settings = (name) =>
    `\uFEFF{\r\n  // Ours\r\n  "ConnectionStrings": { "Default": "${connection(name)}", },\r\n}\r\n`;

  test.skipIf(lacks(dotnet, 'the .NET 10 SDK (conda-forge: dotnet-sdk dotnet-aspnetcore)'))(
    'S8: `dotnet run` serves on the printed URL, with the clone',
    async () => {
      const auth = tempRepo(
        {
          'src/Api/Api.csproj': WEB,
          'src/Api/Program.cs': PROGRAM,
          'src/Api/Properties/launchSettings.json': profile(15999),
          'src/Api/appsettings.json':
            '{ "ConnectionStrings": { "Default": "Host=db.invalid;Database=live" } }',
          '.gitignore': 'bin\nobj\nappsettings.Development.json\n',
          'nuget.config': '<configuration><packageSources><clear /></packageSources></configuration>',
        },
        { 'src/Api/appsettings.Development.json': settings('shop') },
      ).addWorktree('auth');
      const { worktree, start } = await auth.json(['up']);
      expect(start).toEqual(['cd src/Api && wt-env run -- dotnet run']);
      const env = {
        DOTNET_CLI_TELEMETRY_OPTOUT: '1',
        DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: '1',
        DOTNET_GENERATE_ASPNET_CERTIFICATE: 'false',
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
      };
      const command = [
        dotnet,
        'run',
        '--project',
        'src/Api',
        '--disable-build-servers',
        '-p:UseAppHost=false',
      ];
      const { output, ended } = auth.start(process.execPath, [CLI, 'run', '--', ...command], { env });
      await vi.waitFor(() => expect(output.stdout + output.stderr).toContain('Application started'), {
        timeout: 400_000,
        interval: 200,
      });
      await shop.expectCloneOf('shop', await (await fetch(worktree.urls[0])).text());
      await auth.ok(['down']);
      await ended;
    },
    480_000,
  );

  test('in an activated shell, `--project` and tests get their own values, and the user keeps theirs', async () => {
    const sandbox = new Sandbox();
    const tree = sandbox
      .repository({
        'A/A.csproj': WEB,
        'A/appsettings.json': settings('shop'),
        'A/appsettings.Testing.json': settings('shop_test'),
        'B/B.csproj': WEB,
        'B/appsettings.json': settings('shop_test'),
        'B/appsettings.Testing.json': settings('shop'),
      })
      .addWorktree('auth');
    sandbox.write({ 'bin/dotnet': '#!/bin/sh\necho "$ConnectionStrings__Default"\n' });
    await tree.ok(['up']);
    const { out, notes } = await runActivated('bash', tree, [
      'dotnet run --project A',
      'dotnet test || echo refused',
      'cd A',
      'dotnet test',
      'dotnet run --project ../B',
      'wt-env run --mode development -- dotnet test',
      'ConnectionStrings__Default=mine dotnet test',
    ]);
    expect(
      out.map((line) => line.match(/Database=(\w+)_auth_/)?.[1] ?? line),
      notes.join('\n'),
    ).toEqual(['shop', 'refused', 'shop_test', 'shop_test', 'shop', 'mine']);
  });

  test.skipIf(lacksRedis())(
    "Redis's connection string keeps its options, on the worktree's own server",
    async () => {
      const redis = await startRedis();
      onTestFinished(() => redis.stop());
      const at = (port) => `localhost:${port},password=${new URL(redis.url(0)).password},abortConnect=false`;
      const tree = tempRepo({
        'bin/dotnet': PRINT_VARIABLES,
        'A.csproj': WEB,
        'appsettings.json': { ConnectionStrings: { Redis: at(redis.port) } },
      }).addWorktree('auth');
      await tree.ok(['up']);
      const value = (await variablesOf(tree, 'bin/dotnet', 'run')).CONNECTIONSTRINGS__REDIS;
      const [port] = value.match(/\d+/);
      expect(value).toBe(at(port));
      await sendTo(redis.url(0).replace(`:${redis.port}/`, `:${port}/`), 'SET', 'a', '1');
      expect(await redis.send(0, 'GET', 'a')).toBeNull();
      await tree.ok(['down']);
    },
  );

  test.each([
    [
      'Api/Program.cs',
      'builder.Configuration.AddJsonFile("appsettings.Local.json", optional: true);',
      'Local',
    ],
    [
      'Data/ShopFactory.cs',
      'IDesignTimeDbContextFactory new ConfigurationBuilder().AddJsonFile($"appsettings.{name}.json").Build();',
      'Development',
    ],
  ])('a file that %s adds after the variables is refused until its edit', async (file, code, name) => {
    const tree = tempRepo({
      'bin/dotnet': PRINT_VARIABLES,
      'Api/Api.csproj': WEB,
      [`Api/appsettings.${name}.json`]: settings('shop'),
      [file]: code,
    }).addWorktree('auth');
    const report = await tree.json(['up']);
    await expectRefused(tree, 'bin/dotnet', 'ef', 'database', 'drop');
    for (const edit of editsOf(report)) applyEdit(tree, edit);
    await shop.expectCloneOf(
      'shop',
      (await variablesOf(tree, 'bin/dotnet', 'run')).ConnectionStrings__Default,
    );
  });

  test('each project and its tests get their own values', async () => {
    const tree = tempRepo({
      'bin/dotnet': PRINT_VARIABLES,
      'A/A.csproj': WEB,
      'A/Properties/launchSettings.json': profile(15998),
      'A/appsettings.json': settings('shop'),
      'A/appsettings.Testing.json': settings('shop_test'),
      'B/B.csproj': WEB,
      'B/appsettings.json': {
        Kestrel: { Endpoints: { Http: { Url: 'http://*:15999' } } },
        ConnectionStrings: { Old: 'Server=(localdb)\\a;Database=b' },
      },
    }).addWorktree('auth');
    const { worktree, shared } = await tree.json(['up']);
    expect(tree.git('status', '--porcelain')).toBe('');
    expect(shared).toContainEqual(
      expect.objectContaining({ kind: 'unread-setting', subject: 'B/appsettings.json:10' }),
    );
    const a = await variablesOf(tree, 'bin/dotnet', 'run', '--project', 'A/A.csproj');
    const b = await variablesOf(tree.at('B'), '../bin/dotnet', 'run');
    expect([a.Urls, b.Kestrel__Endpoints__Http__Url.replace('0.0.0.0', 'localhost')]).toEqual(worktree.urls);
    await shop.expectCloneOf('shop', a.ConnectionStrings__Default);
    await shop.expectCloneOf(
      'shop_test',
      (await variablesOf(tree, 'bin/dotnet', 'test')).ConnectionStrings__Default,
    );

    // A launch profile's variable beats ours.
    tree.write({
      'A/Properties/launchSettings.json': profile(15998, { ConnectionStrings__Default: connection('shop') }),
    });
    expect((await tree.json(['up'])).worktree.state).toBe('partial');
    await expectRefused(tree.at('A'), '../bin/dotnet', 'run');
  });
});
