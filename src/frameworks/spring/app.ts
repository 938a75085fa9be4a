import { basename, join, relative } from 'node:path';
import { ancestorsOf } from '../../shared/paths.ts';
import type { SettingsProject } from '../settings/project.ts';
import { type Module, propertiesOf } from './modules.ts';

export const NAME = 'Spring Boot';

function startOf(project: SettingsProject, directory: string): string[] {
  const isMaven = project.text(join(directory, 'pom.xml')) !== '';
  const [wrapper, program, goal] = isMaven
    ? ['mvnw', 'mvn', 'spring-boot:run']
    : ['gradlew', 'gradle', 'bootRun'];
  const home = [directory, ...ancestorsOf(directory).reverse(), '.'].find((place) =>
    project.text(join(place, wrapper)),
  );
  return [home ? `${relative(directory, home) || '.'}/${wrapper}` : program, goal];
}

export function readApp(project: SettingsProject, module: Module): void {
  const { directory, build, file } = module;
  const { properties } = propertiesOf(project, module);
  const stated = properties.value('server.port');
  const serves =
    stated !== undefined || /starter-(?:web|jersey|data-rest|graphql)|gateway|-server\b|vaadin/.test(build);
  const port = Number(stated ?? 8080);
  if (
    !(port > 0) ||
    (!serves && directory !== '.') ||
    properties.value('spring.main.web-application-type') === 'none'
  )
    return;
  project.facts.apps.push({
    name: directory === '.' ? NAME : basename(directory),
    framework: NAME,
    directory,
    file,
    start: startOf(project, directory),
    port,
    portIs: serves ? 'usual' : 'unknown',
    isHttps: properties.entry('server.ssl.key-store') && properties.value('server.ssl.enabled') !== 'false',
    portVariable: 'SERVER_PORT',
    readsPort: 'environment',
  });
  const management = properties.entry('management.server.port');
  const other = properties.value('management.server.port');
  if (management && Number(other) > 0)
    project.ports(management, { MANAGEMENT_SERVER_PORT: String(other) }, directory);
}
