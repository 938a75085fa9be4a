import { dirname, join } from 'node:path';
import type { Entry } from '../settings/entries.ts';
import { asVariable, type SettingsProject } from '../settings/project.ts';

/** One file, or one of its parts. */
export interface Document {
  /** By their keys in the form that Spring compares. */
  entries: Map<string, Entry>;
  profile: string;
  isForTests: boolean;
}

export interface Module {
  directory: string;
  /** Its build file, or else one of its settings files. */
  file: string;
  /** The text of its Maven and Gradle files. */
  build: string;
  documents: Document[];
}

export const PLACE =
  /^(?:(.*?)\/)??(?:src\/([^/]+)\/resources\/)?(?:config\/)?application(?:-([^/]+))?\.\w+$/;
const BUILD_FILES = ['pom.xml', 'build.gradle', 'build.gradle.kts'];
/** Profiles for other machines and for containers, which a developer's commands do not use. */
export const ELSEWHERE =
  /^(?:prod|prd|stag|uat|preprod|docker|container|k8s|kube|cloud|heroku|aws|gcp|azure)/i;
const PLACEHOLDER = /\$\{([^{}:]+)(?::([^{}]*))?\}/;

export const relaxed = (key: string): string => key.toLowerCase().replace(/[-_]/g, '');
/** The environment variable that beats a property. */
export const variableFor = (key: string): string => asVariable(key.replaceAll('-', ''));

const byKey = (list: Entry[]): Map<string, Entry> =>
  new Map(list.map((entry) => [relaxed(entry.key), entry]));

const profileOf = (list: Entry[]): string | undefined =>
  list.find(({ key }) => /^spring\.(?:config\.activate\.onprofile|profiles)(?:\.0)?$/.test(relaxed(key)))
    ?.value;

/** The module's own files that `spring.config.import` names. They beat the file that names them. */
function importsOf(list: Entry[], directory: string): string[] {
  const imports = list.filter(({ key }) => /^spring\.config\.import\b/.test(key));
  return imports.flatMap(({ file, value }) =>
    value.split(',').flatMap((location) => {
      const [, scheme, path] =
        location.trim().match(/^(?:optional:)?(?:(classpath|file):)?([\w./-]+\.(?:properties|ya?ml))$/) ?? [];
      if (!path || path.includes('..') || (path.startsWith('/') && scheme !== 'classpath')) return [];
      const folder = scheme === 'file' ? directory : dirname(file);
      return join(scheme === 'classpath' ? folder.replace(/\/config$/, '') : folder, path);
    }),
  );
}

export async function readModules(project: SettingsProject, files: string[]): Promise<Module[]> {
  const modules = new Map<string, Module>();
  for (const file of files) {
    const [, directory = '.', sourceSet = '', fileProfile] = file.match(PLACE) ?? [];
    const build = BUILD_FILES.map((name) => project.text(join(directory, name))).join('');
    // Quarkus and Micronaut have files of the same names. A build's output has copies, but no build file.
    const isSpring = /spring/i.test(build + project.text(file)) && !/quarkus|micronaut/.test(build);
    if (!isSpring || (!build && !sourceSet)) continue;
    const buildFile = BUILD_FILES.map((name) => join(directory, name)).find((path) => project.text(path));
    const module = modules.get(directory) ?? { directory, file: buildFile ?? file, build, documents: [] };
    modules.set(directory, module);
    for (const list of await project.documents(file)) {
      const profile = fileProfile ?? profileOf(list) ?? '';
      const place = { profile, isForTests: /test/i.test(sourceSet) };
      module.documents.push({ entries: byKey(list), ...place });
      for (const path of importsOf(list, directory))
        for (const imported of await project.documents(path))
          module.documents.push({
            entries: byKey(imported),
            ...place,
            profile: profileOf(imported) ?? profile,
          });
    }
  }
  return [...modules.values()];
}

/** The properties as one set of profiles gives them. */
export class Properties {
  constructor(
    private readonly project: SettingsProject,
    private readonly module: Module,
    /** The strongest first. */
    private readonly documents: Document[],
  ) {}

  entry(key: string): Entry | undefined {
    return this.documents.map(({ entries }) => entries.get(relaxed(key))).find(Boolean);
  }

  value(key: string, depth = 0): string | undefined {
    const given = this.project.given(variableFor(key), this.module.directory);
    const written = this.entry(key)?.value;
    return given ?? (written && this.resolve(written, depth + 1));
  }

  /** `undefined` when a placeholder has no value. */
  resolve(text: string, depth = 0): string | undefined {
    for (let count = 0; count < 16 && depth < 4; count++) {
      const [whole, key = '', fallback] = text.match(PLACEHOLDER) ?? [];
      if (whole === undefined) return /\$\{|@[\w.-]+@/.test(text) ? undefined : text;
      const value = this.value(key, depth) ?? fallback;
      if (value === undefined) return undefined;
      text = text.replace(whole, () => value);
    }
    return undefined;
  }
}

export function propertiesOf(project: SettingsProject, module: Module, first?: Document) {
  const main = module.documents.filter(({ isForTests }) => !isForTests).reverse();
  const base = main.filter(({ profile }) => profile === '');
  const plain = new Properties(project, module, base);
  const stated = plain.value('spring.profiles.active') ?? plain.value('spring.profiles.active.0');
  const profiles = (stated ?? plain.value('spring.profiles.default') ?? 'default').split(/\s*,\s*/).reverse();
  const active = profiles.flatMap((name) => main.filter(({ profile }) => profile === name));
  const isInUse = first === undefined || [...base, ...active].includes(first);
  const testBase = module.documents.filter(
    ({ isForTests, profile }) => first?.isForTests && isForTests && !profile,
  );
  const documents = [...(first ? [first] : []), ...testBase, ...(isInUse ? active : []), ...base];
  return { properties: new Properties(project, module, documents), isInUse };
}
