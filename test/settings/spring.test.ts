import { describe, expect, onTestFinished, test } from 'vitest';
import { applyEdit } from '../onboarding/projects.ts';
import { tempRepo } from '../support/sandbox.ts';
import { lacksPostgres } from '../support/servers/postgres.ts';
import { lacksRedis, sendTo, startRedis } from '../support/servers/redis.ts';
import { editsOf, expectRefused, PRINT_VARIABLES, shopServer, variablesOf } from './support.ts';

const [MAIN, TESTS] = ['src/main/resources', 'src/test/resources'];
const WEB = '<artifactId>spring-boot-starter-web</artifactId>';

describe.skipIf(lacksPostgres())('Spring Boot', () => {
  const shop = shopServer();
  const jdbc = (name) => `jdbc:postgresql://${shop.host}:${shop.port}/${name}`;
  const login = () =>
    `spring.datasource.username=${shop.user}\nspring.datasource.password : ${shop.password}\n`;
  const project = (files) =>
    tempRepo({ 'pom.xml': WEB, mvnw: PRINT_VARIABLES, ...files }).addWorktree('auth');

  test("S8: one URL for all profiles is overridden through Spring's own variables", async () => {
    const tree = project({
      [`${MAIN}/application.yml`]: `\uFEFFserver:
  port: \${PORT:8181}
management.server.port: 8182
info.version: @project.version@
spring:
  datasource:
    url: ${jdbc('shop')}?currentSchema=public
    username: \${DB_USER:${shop.user}}
    password: ${shop.password}
  flyway.url: \${spring.datasource.url}
  liquibase.url: ${jdbc('shop')}
  r2dbc: { url: "r2dbc:pool:${shop.server.url('shop').replace('postgres:', 'postgresql:')}" }
---
spring.config.activate.on-profile: prod
spring.datasource.url: jdbc:postgresql://db.invalid/shop
`.replaceAll('\n', '\r\n'),
    });
    const report = await tree.json(['up']);
    const values = await variablesOf(tree, './mvnw', 'spring-boot:run');
    expect(report.start).toEqual(['wt-env run -- ./mvnw spring-boot:run']);
    expect(report.worktree).toMatchObject({
      state: 'ready',
      urls: [`http://localhost:${values.SERVER_PORT}`],
    });
    expect(Number(values.MANAGEMENT_SERVER_PORT)).toBeGreaterThan(10080);
    expect(new Set(report.shared.map(({ kind }) => kind))).toEqual(new Set(['tracked-env-file']));
    expect(values.SPRING_DATASOURCE_URL).toMatch(/^jdbc:postgresql:.*\?currentSchema=public$/);
    for (const name of ['DATASOURCE', 'LIQUIBASE', 'R2DBC'])
      await shop.expectCloneOf('shop', values[`SPRING_${name}_URL`]);
  });

  test.each([
    [
      'tests use another database',
      () => ({
        [`${TESTS}/application.properties`]: `spring.datasource.url=${jdbc('shop_test')}\n${login()}`,
      }),
      2,
    ],
    [
      'a profile uses H2',
      () => ({ [`${MAIN}/application-test.properties`]: 'spring.datasource.url=jdbc:h2:mem:a\n' }),
      1,
    ],
    [
      'its own variable is a placeholder, and tests use H2',
      () => ({
        [`${MAIN}/application.properties`]: `spring.datasource.url=\${SPRING_DATASOURCE_URL:${jdbc('shop')}}\n${login()}`,
        [`${TESTS}/application.yml`]: 'spring.datasource.url: jdbc:h2:mem:a\n',
      }),
      1,
    ],
    [
      'tests fall back to H2',
      () => ({ 'pom.xml': `${WEB}com.h2database`, [`${TESTS}/application.properties`]: 'a=b\n' }),
      1,
    ],
  ])(
    'when %s, SPRING_DATASOURCE_URL is not exported, and each URL needs its edit',
    async (_name, files, count) => {
      const tree = project({
        [`${MAIN}/application.properties`]: `spring.datasource.url=${jdbc('shop')}\n${login()}`,
        ...files(),
      });
      const report = await tree.json(['up']);
      expect(report.worktree.state).toBe('partial');
      expect(editsOf(report)).toHaveLength(count);
      await expectRefused(tree, './mvnw', 'verify');
      for (const edit of editsOf(report)) applyEdit(tree, edit);
      const values = await variablesOf(tree, './mvnw', 'verify');
      expect(values.SPRING_DATASOURCE_URL).toBeUndefined();
      await shop.expectCloneOf('shop', values.SHOP_DB_URL);
      if (count > 1) await shop.expectCloneOf('shop_test', values.SHOP_TEST_DB_URL);
    },
  );

  test.each([
    [
      'an active profile with the name of another place',
      'spring.profiles.active=docker',
      'application-docker',
    ],
    ['an imported file', 'spring.config.import=vault://,optional:classpath:/db/local.properties', 'db/local'],
  ])('the URL of %s is overridden', async (_name, line, file) => {
    const tree = project({
      [`${MAIN}/application.properties`]: `${line}\n`,
      [`${MAIN}/${file}.properties`]: `spring.datasource.url=${jdbc('shop')}\n${login()}`,
    });
    await tree.ok(['up']);
    await shop.expectCloneOf('shop', (await variablesOf(tree, './mvnw', 'test')).SPRING_DATASOURCE_URL);
  });

  test("an env file that is for Compose alone does not hide the app's own database", async () => {
    const files = {
      mvnw: PRINT_VARIABLES,
      [`${MAIN}/application.properties`]: `spring.datasource.url=${jdbc('shop').replace(shop.host, `\${DB_HOST:${shop.host}}`)}\n${login()}`,
    };
    const tree = tempRepo(files, { '.env': 'DB_HOST=db.invalid\n' }).addWorktree('auth');
    await tree.ok(['up']);
    await shop.expectCloneOf('shop', (await variablesOf(tree, './mvnw', 'test')).SPRING_DATASOURCE_URL);
    tree.write({ '.env': 'SPRING_DATASOURCE_URL=jdbc:postgresql://db.invalid/shop\n' });
    await tree.ok(['up']);
    await expectRefused(tree, './mvnw', 'test');
  });

  test.skipIf(lacksRedis())("Redis's port is that of the worktree's own server", async () => {
    const redis = await startRedis();
    onTestFinished(() => redis.stop());
    const { password } = new URL(redis.url(0));
    const tree = project({
      [`${MAIN}/application.yml`]: `spring.data.redis:\n  port: ${redis.port}\n  password: ${password}\n`,
    });
    await tree.ok(['up']);
    const port = (await variablesOf(tree, './mvnw', 'test')).SPRING_DATA_REDIS_PORT;
    await sendTo(redis.url(0).replace(`:${redis.port}/`, `:${port}/`), 'SET', 'a', '1');
    expect(await redis.send(0, 'GET', 'a')).toBeNull();
    await tree.ok(['down']);
  });

  test("a profile's placeholder is cloned if its database exists, and a broken file is named", async () => {
    const tree = project({
      [`${MAIN}/application.properties`]: login(),
      [`${MAIN}/application-a.properties`]: `spring.datasource.url=${jdbc('${SHOP_DB:shop}')}\n`,
      [`${MAIN}/application-b.properties`]: `spring.datasource.url=\${OTHER_URL:\\\n  ${jdbc('missing')}}\n`,
      [`${MAIN}/application-c.yml`]: 'spring:\n  a: [1\nb: 2\n',
    });
    const { worktree, shared } = await tree.json(['up']);
    expect(Object.keys(worktree.databases)).toEqual(['SHOP_DB']);
    expect(shared).toContainEqual(
      expect.objectContaining({ kind: 'unread-setting', subject: `${MAIN}/application-c.yml:3` }),
    );
    await shop.expectCloneOf('shop', (await variablesOf(tree, './mvnw', 'test')).SHOP_DB);
  });
});
