import { ENGINES } from '../../features/databases/engines.ts';
import { isLocalHost } from '../../shared/local-host.ts';
import type { SettingsProject } from '../settings/project.ts';
import { ELSEWHERE, type Module, propertiesOf, variableFor } from './modules.ts';

/** Spring Boot 3 moved Redis's properties under `spring.data`. Where profiles differ in the port, it is only named. */
export function readRedis(project: SettingsProject, module: Module): void {
  const { properties } = propertiesOf(project, module);
  const stated = ['spring.data.redis', 'spring.redis'].filter((lead) =>
    ['host', 'port', 'url'].some((key) => properties.entry(`${lead}.${key}`)),
  );
  const usesDefault = stated.length === 0 && /starter-data-redis/.test(module.build);
  for (const lead of usesDefault ? ['spring.data.redis', 'spring.redis'] : stated) {
    const part = (key: string) => properties.value(`${lead}.${key}`);
    if (part('url') || !isLocalHost(part('host') ?? 'localhost')) continue;
    const port = part('port') ?? String(ENGINES.redis.port);
    const { file, line } = properties.entry(`${lead}.port`) ??
      properties.entry(`${lead}.host`) ?? { file: module.file, line: 1 };
    const differs = module.documents.some(({ entries, profile }) => {
      const other = entries.get(`${lead}.port`)?.value;
      return other !== undefined && !ELSEWHERE.test(profile) && properties.resolve(other) !== port;
    });
    const values = Object.entries({ port, password: part('password'), username: part('username') });
    if (differs) project.unread({ file, line });
    else
      project.ports(
        { file, line },
        Object.fromEntries(
          values.flatMap(([key, value]) => (value ? [[variableFor(`${lead}.${key}`), value]] : [])),
        ),
        module.directory,
      );
  }
}
