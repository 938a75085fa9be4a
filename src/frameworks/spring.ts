import type { Framework } from './framework.ts';
import type { SettingsProject } from './settings/project.ts';
import { NAME, readApp } from './spring/app.ts';
import { readDatabases } from './spring/databases.ts';
import { readModules } from './spring/modules.ts';
import { readRedis } from './spring/redis.ts';

export const spring: Framework = {
  name: NAME,
  settings: {
    files: /^application(?:-.+)?\.(?:properties|ya?ml)$/,
    local:
      /(?:^|\/)src\/(?:main|test)\/resources\/(?:config\/)?application(?:-(?:local|dev|test|secret)\w*)?\.(?:properties|ya?ml)$/,
    async read(project: SettingsProject, files: string[]): Promise<void> {
      const modules = await readModules(project, files);
      for (const module of modules) {
        readApp(project, module);
        readRedis(project, module);
      }
      readDatabases(project, modules);
    },
  },
};
