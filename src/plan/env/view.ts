import { basename, dirname } from 'node:path';
import type { EnvFile, EnvMode } from '../../config/types.ts';
import { unquote } from '../../shared/env-quote.ts';
import { UsageError } from '../../shared/errors.ts';

/** A run of a value: literal text, or a reference and what it stands for. */
export interface Piece {
  written: string;
  text: string;
  reference?: string;
}

export interface Definition {
  file: EnvFile;
  name: string;
  raw: string;
}

export type Inherited = Record<string, string | undefined>;

const REFERENCE = /(?<!\\)\$(?:\{(\w+)(?::?-((?:[^{}]|\{\w+\}){0,512}))?\}|([A-Za-z_]\w*))/g;
const MAX_VALUE_LENGTH = 1024 * 1024;
const MAX_REFERENCE_DEPTH = 100;

/** The variables that an app sees in one directory and mode, with references between them resolved. */
export class View {
  private readonly definitions = new Map<string, Definition>();
  private readonly values = new Map<string, string>();
  private readonly resolving = new Set<string>();

  /** `files` go from the strongest to the weakest. */
  constructor(
    files: EnvFile[],
    private readonly inherited: Inherited,
  ) {
    for (const file of files.toReversed()) {
      for (const { name, raw } of file.variables) this.definitions.set(name, { file, name, raw });
    }
  }

  names(): string[] {
    return [...this.definitions.keys()];
  }

  definition(name: string): Definition | undefined {
    return this.definitions.get(name);
  }

  value(name: string): string | undefined {
    const definition = this.definitions.get(name);
    if (!definition || this.resolving.has(name)) return undefined;
    if (!this.values.has(name)) this.values.set(name, textOf(this.pieces(definition)));
    return this.values.get(name);
  }

  pieces({ file, name, raw }: Definition): Piece[] {
    if (file.role === 'default' || file.role === 'container')
      return [{ written: raw, text: unquote(raw).inner }];
    this.resolving.add(name);
    try {
      const pieces = this.resolving.size > MAX_REFERENCE_DEPTH ? undefined : this.split(raw, name);
      if (pieces && pieces.reduce((sum, { text }) => sum + text.length, 0) <= MAX_VALUE_LENGTH) return pieces;
      throw new UsageError(
        `${file.path}: ${name} expands past 1 MiB or ${MAX_REFERENCE_DEPTH} references deep.`,
        {
          hint: 'Shorten its chain of ${…} references, then run the command again.',
        },
      );
    } finally {
      this.resolving.delete(name);
    }
  }

  /** A `$` that names nothing known stays as it is: most often it is part of a password. */
  private split(raw: string, owner: string): Piece[] {
    const { quote, inner } = unquote(raw);
    const pieces: Piece[] = [];
    let position = 0;
    const literalUpTo = (end: number): void => {
      const written = inner.slice(position, end);
      pieces.push({ written, text: quote === '"' ? written.replaceAll('\\n', '\n') : written });
    };
    for (const match of inner.matchAll(REFERENCE)) {
      const [written, braced, fallback, bare] = match;
      const reference = braced ?? (quote === "'" ? undefined : bare);
      if (reference === undefined) continue;
      const known = reference === owner ? undefined : (this.value(reference) ?? this.inherited[reference]);
      const text = known || fallback === undefined ? known : textOf(this.split(fallback, owner));
      if (typeof text !== 'string') continue;
      literalUpTo(match.index);
      pieces.push({ written, text, reference });
      position = match.index + written.length;
    }
    literalUpTo(inner.length);
    return pieces;
  }
}

export const textOf = (pieces: Piece[]): string => pieces.map(({ text }) => text).join('');

/** Lower is stronger. It is the order of Next.js and Rails, where tests pass over `.env.local`. */
function rank(file: EnvFile): number {
  if (file.role === 'forced') return 0;
  if (file.role === 'default') return 7;
  const isLocal = file.path.endsWith('.local');
  if (file.mode === 'base') return isLocal ? 3 : basename(file.path) === '.env' ? 5 : 6;
  if (isLocal) return 1;
  return file.mode === 'test' ? 2 : 4;
}

/** All of a project's env files, and the views that they give. */
export class EnvProject {
  private readonly byDirectory = new Map<string, EnvFile[]>();

  constructor(
    readonly files: EnvFile[],
    private readonly inherited: Inherited,
  ) {
    for (const file of files.toSorted((a, b) => rank(a) - rank(b))) {
      this.byDirectory.set(file.directory, [...(this.byDirectory.get(file.directory) ?? []), file]);
    }
  }

  directories(): string[] {
    return [...this.byDirectory.keys()];
  }

  filesIn(directory: string): EnvFile[] {
    return this.byDirectory.get(directory) ?? [];
  }

  private loaded(directory: string, mode: EnvMode): EnvFile[] {
    const own = this.filesIn(directory).filter((file) => file.mode === 'base' || file.mode === mode);
    return directory === '.' ? own : [...own, ...this.loaded(dirname(directory), mode)];
  }

  view(directory: string, mode: EnvMode): View {
    return new View(this.loaded(directory, mode), this.inherited);
  }

  /** What a file's own values mean, when it is loaded over the files around it. */
  viewFrom(file: EnvFile): View {
    const around = this.loaded(file.directory, file.mode === 'test' ? 'test' : 'base');
    return new View(file.role === 'default' ? around : [file, ...around], this.inherited);
  }
}

/** One assignment of one file, with its value as that file's reader sees it. */
export interface Setting extends Definition {
  view: View;
  pieces: Piece[];
  value: string;
}

export function settingsOf(project: EnvProject): Setting[] {
  return project.files.flatMap((file) => {
    const view = project.viewFrom(file);
    // A fallback that an env file overrides is never used.
    const used = file.variables.filter(
      ({ name }) => file.role !== 'default' || view.definition(name)?.file === file,
    );
    return used.map(({ name, raw }) => {
      const pieces = view.pieces({ file, name, raw });
      return { file, name, raw, view, pieces, value: textOf(pieces) };
    });
  });
}

/** Values that come from no env file, and in which `$` is plain text. */
export function literalFile(path: string, role: 'default' | 'container', values: Inherited): EnvFile {
  const variables = Object.entries(values).map(([name, value = '']) => ({ name, raw: `'${value}'` }));
  return { path, directory: '.', mode: 'base', role, variables, handEdits: new Map(), liveEdits: [] };
}
